"""Import, train, generate and forecast on a real file, scoring only people not trained on.

Folds 0 to 3 between them hold out everyone; each person is scored by the first that does.
"""

import argparse

import numpy as np
import pandas as pd

import luteal
from luteal.auditing.fidelity import compare
from luteal.cohort.split import FOLDS, TEST, split_of
from luteal.evaluation.next_period.backtest import backtest
from luteal.evaluation.next_period.forecaster import model_forecaster
from luteal.evaluation.next_period.scores import summarise
from luteal.events.model import EventModel
from luteal.stats.overview import overview

STARTS = {"default": None, "from scratch": "tiny"}
SYNTHETIC_PEOPLE = 2_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    cohort = luteal.read(parser.parse_args().file)
    ids = cohort.users["user_id"]
    held_out_by = np.argmax([split_of(ids, fold) == TEST for fold in range(FOLDS)], axis=0)

    scores, cohorts = [], {"real": cohort}
    for fold in range(FOLDS):
        models = {name: luteal.train(cohort, preset=p, fold=fold) for name, p in STARTS.items()}
        forecasters = {name: model_forecaster(model) for name, model in models.items()}
        adapted = models["default"]
        own_head = EventModel(adapted.network, adapted.training | {"next_period": "own"})
        forecasters["adapted head"] = model_forecaster(own_head)
        print(f"fold {fold}: the default's next periods: {adapted.training['next_period']}")
        scores.append(backtest(forecasters, cohort, ids[held_out_by == fold], followed=0))
        if fold == 0:
            cohorts |= {name: model.generate(SYNTHETIC_PEOPLE) for name, model in models.items()}

    print(overview(cohorts).round(2).to_string())
    summary = summarise(pd.concat(scores), against="her median")
    print(summary.query("metric in ['mae', 'coverage_80']").round(3).to_string(index=False))
    test_people = cohort.select(ids[held_out_by == 0])
    for name, target in compare(test_people, cohorts["default"])["everyone"]["targets"].items():
        print(f"{name}: {target['value']:.2f} ({target['status']})")


if __name__ == "__main__":
    main()
