"""Scoring a model on people it never saw, beside baselines that are given their best shot."""
