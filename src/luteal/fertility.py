"""Ovulation and the fertile window from temperatures. Not medical advice or contraception."""

from luteal.api.fertility import load, predict, train
from luteal.api.fertility_evaluation import evaluate
from luteal.api.fertility_labels import label
from luteal.api.fertility_sweep import sweep

__all__ = ["evaluate", "label", "load", "predict", "sweep", "train"]
