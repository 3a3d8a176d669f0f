"""Ovulation and the fertile window from temperatures. Not medical advice or contraception."""

from luteal.api.fertility import label, load, predict, train

__all__ = ["label", "load", "predict", "train"]
