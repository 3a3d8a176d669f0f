"""Expected ratings on the C-PASS daily symptom scores, beside her own median by item and phase.

The file has no dates, so periods are laid 28 days apart. Each cycle after her first is forecast
eight days before its period. The baseline is told each day's phase; the forecast is not.
"""

import argparse

import pandas as pd

import luteal
from luteal.stats.bootstrap import bootstrap

DAY = pd.Timedelta(days=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="PMDD_data.csv")
    scores = pd.read_csv(parser.parse_args().file).dropna()
    scores["start"] = pd.Timestamp("2000-01-01") + 28 * scores["cycle"] * DAY
    scores["date"] = scores["start"] + (scores["day"] - (scores["day"] > 0)) * DAY  # no day 0
    scores["user_id"] = scores["subject"].astype(str)
    scores["category"] = "item" + scores["item"].astype(str)
    ratings = scores.assign(value=scores["drsp_score"].astype(int).astype(str))
    periods = scores.assign(date=scores["start"], category="period", value="unspecified")
    log = pd.concat([ratings, periods])[["user_id", "date", "category", "value"]].drop_duplicates()
    cohort = luteal.read(log)

    parts = []
    for start, asked in scores.groupby("start"):
        earlier = scores[scores["start"] < start]
        if earlier.empty:
            continue
        days = luteal.forecast(cohort, today=start - 8 * DAY, daily=True)
        expected = days.melt(["user_id", "date"], var_name="category", value_name="forecast")
        expected["category"] = expected["category"].str.removeprefix("rating_")
        medians = earlier.groupby(["user_id", "category", "phase"])["drsp_score"].median()
        parts.append(
            asked.merge(medians.rename("median").reset_index()).merge(expected, how="left")
        )
    both = pd.concat(parts).dropna()

    print(f"{len(both):,} scores of {both['user_id'].nunique()} people")
    errors = both[["forecast", "median"]].sub(both["drsp_score"], axis=0).abs().to_numpy()
    for name, power in (("MAE", 1), ("RMSE", 2)):

        def figures(rows, power=power):
            ours, theirs = (errors[rows] ** power).mean(0) ** (1 / power)
            return ours, theirs, ours - theirs

        (ours, theirs, gap), low, high = bootstrap(figures, both["user_id"], draws=1000)
        print(
            f"{name}: {ours:.3f} against {theirs:.3f}; {gap:+.3f} ({low[2]:+.3f} to {high[2]:+.3f})"
        )


if __name__ == "__main__":
    main()
