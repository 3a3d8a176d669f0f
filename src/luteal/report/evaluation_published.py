"""Tables 3 and 4 of "A Foundation Model for Capturing Complexity of Menstrual Health Data".

Published data, not Luteal's results: Clue users, 1,000 labels, two cycles of history.
"""

STRATEGIES = ("counts", "frozen", "PCA", "fine-tuned")
_TABLES = {
    "first-day flow": {
        "auc": (0.55, 0.59, 0.62, 0.56),
        "macro_f1": (0.38, 0.41, 0.44, 0.44),
        "micro_f1": (0.39, 0.43, 0.45, 0.49),
    },
    "cramps during": {
        "auc": (0.71, 0.74, 0.78, 0.81),
        "macro_f1": (0.67, 0.68, 0.71, 0.69),
        "micro_f1": (0.69, 0.70, 0.73, 0.75),
    },
    "spotting after": {
        "auc": (0.60, 0.61, 0.66, 0.71),
        "macro_f1": (0.58, 0.58, 0.60, 0.57),
        "micro_f1": (0.63, 0.64, 0.65, 0.73),
    },
    "cramps after": {
        "auc": (0.59, 0.65, 0.67, 0.75),
        "macro_f1": (0.54, 0.57, 0.56, 0.52),
        "micro_f1": (0.80, 0.85, 0.78, 0.92),
    },
    "cycle length": {"mae": (17.18, 32.50, 11.61, 8.90), "rmse": (27.04, 47.24, 15.07, 14.18)},
    "days to first emotion": {"mae": (2.34, 4.79, 1.36, 7.98), "rmse": (11.14, 19.92, 3.55, 10.17)},
}
PUBLISHED = {
    (task, strategy, metric): value
    for task, metrics in _TABLES.items()
    for metric, values in metrics.items()
    for strategy, value in zip(STRATEGIES, values, strict=True)
}
