"""The six tasks against their targets, on people whom the model never saw.

python benchmarks/tasks.py MODEL SOURCE [--rollouts 400] [--out table.csv]

Zero-shot should beat counts with 1,000 labels, and the best pretrained strategy should at least
match gradient boosting. Period length is added, since tables of cycles often give it.
"""

import argparse
import time
from math import nan

import luteal
from luteal.evaluation.tasks.benchmark import benchmark
from luteal.evaluation.tasks.plan import Plan
from luteal.evaluation.tasks.standard import TASKS
from luteal.evaluation.unseen import unseen_people
from luteal.report.evaluation_published import PUBLISHED

PRETRAINED = ["frozen", "PCA", "fine-tuned", "zero-shot"]
PERIOD_LENGTH = luteal.Task("period length", lambda c: c.period_length, needs="period lengths")


def difference(row, name):
    """Signed so that more is better, with its paired 95% interval."""
    sign = 1 if row["metric"] == "auc" else -1
    low, high = sorted(sign * row[f"{name}_{end}"] for end in ("low", "high"))
    verdict = "better" if low > 0 else "worse" if high < 0 else "level"
    return f"{sign * row[name]:+.3f} ({low:+.3f} to {high:+.3f}) {verdict}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("source")
    parser.add_argument("--rollouts", type=int, default=400)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--people", type=int, help="at most this many; a fifth are tested")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a CSV file for every figure")
    options = parser.parse_args()

    model, cohort = luteal.load(options.model), luteal.read(options.source)
    plan = Plan(
        rollouts=options.rollouts,
        repeats=options.repeats,
        most_people=options.people,
        thorough=True,
    )
    people, began = unseen_people(model, cohort).user_ids, time.perf_counter()
    table, skipped, _ = benchmark(
        model, cohort, people, [*TASKS, PERIOD_LENGTH], plan, options.seed
    )
    print(f"{model.summary()}; {cohort.summary()}; {time.perf_counter() - began:.0f} s")
    for task, reason in skipped.items():
        print(f"Skipped {task}. {reason}")
    if options.out:
        table.to_csv(options.out, index=False)

    for task, rows in table[table["metric"].isin(["auc", "mae"])].groupby("task", sort=False):
        rows, metric = rows.set_index("strategy"), rows["metric"].iloc[0]
        rows["paper (different data)"] = [PUBLISHED.get((task, s, metric), nan) for s in rows.index]
        print(f"\n{task}: {metric.upper()} on {rows['people_tested'].iloc[0]:,} people")
        print(
            rows[["value", "low", "high", "paper (different data)"]].round(3).to_string(na_rep="")
        )
        ours = rows.loc[rows.index.intersection(PRETRAINED), "value"]
        best = ours.idxmax() if metric == "auc" else ours.idxmin()
        if "zero-shot" in ours:
            print("zero-shot against counts:", difference(rows.loc["zero-shot"], "vs_counts"))
        print(f"{best} against boosting:", difference(rows.loc[best], "vs_boosting"))


if __name__ == "__main__":
    main()
