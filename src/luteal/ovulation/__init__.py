"""Ovulation and fertility from temperatures: clean, label, featurise, estimate."""
