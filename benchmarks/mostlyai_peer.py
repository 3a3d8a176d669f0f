"""Train mostlyai-engine on a log and generate from it. `fidelity.py` runs this in that library's
own environment, with a folder that holds `users.parquet` and `events.parquet`.

People are its context table. Each event is a row of two categories, the days since the last
event and the item, which suits it better than dates do.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from mostlyai import engine

CATEGORY = "TABULAR_CATEGORICAL"


def main(folder, minutes, people):
    users = pd.read_parquet(folder / "users.parquet")[["user_id", "age", "bmi", "birth_control"]]
    events = pd.read_parquet(folder / "events.parquet")
    gap = events.groupby("user_id")["date"].diff().dt.days.fillna(0).astype(int)
    gap = gap.where(gap <= 60, (gap // 30 * 30).clip(61, 720))
    item = events["category"] + ":" + events["value"]
    rows = pd.DataFrame({"user_id": events["user_id"], "gap": gap.astype(str), "item": item})

    space = {"workspace_dir": folder / "workspace"}
    engine.set_random_state(0)
    engine.split(
        rows,
        ctx_data=users,
        tgt_context_key="user_id",
        ctx_primary_key="user_id",
        tgt_encoding_types={"gap": CATEGORY, "item": CATEGORY},
        trn_val_split=6 / 7,
        **space,
    )
    engine.analyze(**space)
    engine.encode(**space)
    engine.train(max_training_time=minutes, **space)

    context = users.sample(people, replace=True, random_state=0)
    context = context.assign(user_id=[f"peer-{i}" for i in range(people)]).reset_index(drop=True)
    began = time.perf_counter()
    engine.generate(ctx_data=context, rare_category_replacement_method="SAMPLE", **space)
    seconds = time.perf_counter() - began

    rows = pd.read_parquet(folder / "workspace" / "SyntheticData")
    day = pd.to_numeric(rows["gap"], errors="coerce").fillna(0).groupby(rows["user_id"]).cumsum()
    made = rows["item"].str.split(":", n=1, expand=True).set_axis(["category", "value"], axis=1)
    date = pd.Timestamp("2015-01-01") + pd.to_timedelta(day.clip(upper=60_000), unit="D")
    made = made.assign(user_id=rows["user_id"], date=date)
    made.to_parquet(folder / "made_events.parquet", index=False)
    context.to_parquet(folder / "made_users.parquet")
    (folder / "speed.json").write_text(json.dumps(len(rows) / seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
