from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from logs import date, periods, shard_of

from luteal.cohort.readings import Readings
from luteal.cycle import find_cycles
from luteal.ovulation.days import find_days
from luteal.ovulation.labeller import label
from luteal.ovulation.presets import settings_for
from luteal.ovulation.thesis.features import COLUMNS, STATIC
from luteal.ovulation.thesis.observable import temperatures_on
from luteal.ovulation.thesis.scaling import Scaler
from luteal.ovulation.thesis.store import Sampling, Store, day_rows
from luteal.ovulation.thesis.windows import Inputs, cut

STARTS = (0, 26, 58, 87, 115)


def with_readings(shard, times, celsius, sensor="basal", device="", who="a"):
    table = pd.DataFrame(
        {"user_id": who, "time": times, "celsius": celsius, "sensor": sensor, "device": device}
    )
    return replace(shard, readings=Readings.from_table(shard.users, table))


def rows_of(shard, resolution=1, aggregation="mean"):
    cycles = find_cycles(shard)
    return day_rows(shard, cycles, find_days(shard, cycles), Sampling(resolution, aggregation))


def mornings(count):
    return date(0) + pd.to_timedelta(24 * np.arange(count) + 7, unit="h")


def biphasic(**options):
    """Four cycles, each 0.4 degrees warmer on its last twelve days."""
    warm = np.isin(np.arange(120), [start - k for start in STARTS for k in range(1, 13)])
    shard = shard_of({"a": periods(*STARTS)}, age=[30.0])
    return with_readings(
        shard, mornings(120), 36.4 + 0.4 * warm + options.pop("shift", 0), **options
    )


@pytest.mark.parametrize(
    ("resolution", "aggregation"),
    [(288, "mean"), (1, "mean"), (12, "median"), (4, "min"), (72, "max"), (2, "last")],
)
def test_rolling_features_and_resampling_agree_with_pandas(resolution, aggregation):
    rng = np.random.default_rng(0)
    slots = pd.date_range(date(-1) + pd.Timedelta("9h5min"), periods=6 * 288, freq="5min")
    kept = rng.random(len(slots)) < 0.7
    kept[700:1100] = False
    celsius = rng.normal(37, 0.3, kept.sum())
    shard = with_readings(shard_of({"a": periods(0)}), slots[kept], celsius, "core")
    above = temperatures_on(shard.readings, find_days(shard, find_cycles(shard))).above

    raw = pd.Series(above, slots[kept]).reindex(slots)
    day = raw.rolling("24h")
    table = pd.concat([raw, day.mean(), day.min(), day.max()], axis=1)
    expected = table.groupby(np.arange(len(slots)) // (288 // resolution)).agg(aggregation)
    found = rows_of(shard, resolution, aggregation)["observable"].reshape(-1, 4)
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert np.ptp((celsius - above)[:100]) < 1e-9  # within a day, only a level is taken off


def test_a_reading_after_nine_belongs_to_the_next_day_and_nobody_else():
    shard = shard_of({"a": periods(0), "b": periods(0)})
    times = [date(0) + pd.Timedelta("9h"), date(1) + pd.Timedelta("9h1s")]
    observable = rows_of(with_readings(shard, times, [36.5, 36.6]), 24)["observable"]
    assert np.argwhere(np.isfinite(observable[..., 0])).tolist() == [[0, 23], [2, 0]]
    assert np.isfinite(observable[2, :, 1]).all()
    assert np.isnan(observable[3:]).all()


def test_static_features_describe_earlier_cycles_alone():
    shard = biphasic()
    static = pd.DataFrame(rows_of(shard)["static"][list(STARTS)], columns=list(STATIC))
    lengths = pd.Series([*np.diff(STARTS), np.nan]).shift().expanding()
    days = pd.Series(label(shard, find_cycles(shard)).ovulation - find_cycles(shard).start + 1)
    expected = {
        "age": 30 + np.array(STARTS) / 365.25,
        "height": np.nan,
        "cycle_count": range(5),
        "length_mean": lengths.mean(),
        "length_sd": lengths.std(),
        "ovulatory_fraction": [np.nan, 1, 1, 1, 1],
        "ovulation_mean": days.shift().expanding().mean(),
        "ovulation_sd": days.shift().expanding().std(),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(static[name], values, atol=1e-4, err_msg=name)
    rise = static["luteal_temperature"] - static["follicular_temperature"]
    assert np.isnan(rise[0]) and rise[1:].between(0.25, 0.4).all()


@pytest.mark.parametrize("change", [63, 80])
def test_a_warmer_thermometer_is_no_rise(change):
    later = np.arange(120) >= change
    one = rows_of(biphasic())["observable"][:, 0, 0]
    two = rows_of(biphasic(shift=0.8 * later, device=np.where(later, "new", "old")))
    two = two["observable"][:, 0, 0]
    assert abs(two[change] - two[change - 1]) < 0.05
    assert np.abs(two - one)[change : change + 5].max() < 0.1


def test_scalers_follow_their_definitions_and_impute_the_mean():
    column = np.array([1, 2, 3, 4, 15, np.nan])
    scaler = Scaler(["standard", "robust", "min-max", "robust", "robust"])
    scaler.fit(np.column_stack([column] * 3 + [np.full(6, 7), np.full(6, np.nan)]))
    scaled = scaler(torch.tensor([[8.0] * 5, [np.nan] * 5]))
    expected = [[3 / 26**0.5, 5 / 2, 7 / 14, 0, 0], [0, 2 / 2, 4 / 14, 0, 0]]
    np.testing.assert_allclose(scaled, expected, atol=1e-6)


def test_a_window_ends_at_its_offset_and_never_reaches_into_another_person():
    rows = rows_of(shard_of({"a": periods(0, 20), "b": periods(100, 130)}))
    windows = cut(rows, np.array([15, 23 + 5, 23 + 1]), settings_for("lstm", window=10, offset=2))
    days = ((windows.hours_since_start - 9) / 24).where(windows.real, -1).tolist()
    assert days == [list(range(4, 14)), [-1] * 6 + [0, 1, 2, 3], [-1] * 10]


def test_steps_carry_their_times_and_padding_is_zero_with_a_mask():
    rows, settings = rows_of(biphasic(), 4), settings_for("lstm", window=10, resolution=4)
    inputs = Inputs(settings)
    inputs.fit(Store(rows, np.arange(len(rows)), np.zeros(len(rows))))
    [steps] = inputs(cut(rows, np.array([3]), settings))
    assert not steps[:24].any() and steps[24:, -1].all()

    def angle(name, period):
        sine, cosine = steps[-4:, COLUMNS.index(name) :].T[:2]
        return (torch.atan2(sine, cosine) / (2 * np.pi) * period).round().remainder(period).tolist()

    assert angle("hour", 24) == [15, 21, 3, 9]
    assert angle("weekday", 7)[-1] == date(3).weekday()
    assert angle("month", 12)[-1] == date(3).month - 1

    subset = Inputs(settings_for("lstm", features="rolling_min, hour"))
    subset.load_state_dict(inputs.state_dict())
    kept = [COLUMNS.index("rolling_min"), COLUMNS.index("hour"), COLUMNS.index("hour") + 1, -1]
    assert torch.equal(subset(cut(rows, np.array([3]), settings))[0], steps[:, kept])
