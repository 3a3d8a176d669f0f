"""Next-period forecasts on real people, beside every baseline.

A hash of her id puts each person in the `choosing` half, which may inform choices, or the
`reporting` half, which is only ever scored. Baselines are cross-fitted by person.
"""

import argparse

import pandas as pd

import luteal
from luteal.cohort.identity import text_hashes
from luteal.evaluation.next_period.backtest import backtest
from luteal.evaluation.next_period.forecaster import model_forecaster
from luteal.evaluation.next_period.scores import MODEL, summarise

HALVES = ("choosing", "reporting")


def half_of(cohort, half):
    ids = cohort.users["user_id"]
    return ids[text_hashes(f"half/{who}" for who in ids) % 2 == HALVES.index(half)]


def table(scores):
    summary = summarise(scores)
    values = summary.pivot(index="forecaster", columns="metric", values="value")
    gaps = summary.query("metric == 'mae'").set_index("forecaster").filter(like="difference")
    print(f"{summary['forecasts'][0]} forecasts of {summary['people'][0]} people")
    return values[["mae", "crps", "coverage_80", "width_80"]].join(gaps.add_prefix("mae_"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--model", help="by default, the starter")
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--masks", type=int, default=20, help="draws of unlogged periods")
    options = parser.parse_args()
    forecasters = {MODEL: model_forecaster(luteal.load(options.model))}
    pd.set_option("display.float_format", "{:.3f}".format)

    for file in options.files:
        cohort = luteal.read(file)
        people = half_of(cohort, options.half)
        for hide in (0, 0.1) if options.masks else (0,):
            print(f"\n{file}, {options.half} half, {hide:.0%} of earlier periods unlogged")
            masks = max(options.masks, 1)
            scores = backtest(forecasters, cohort, people, followed=0, hide=hide, masks=masks)
            print(table(scores).to_string())


if __name__ == "__main__":
    main()
