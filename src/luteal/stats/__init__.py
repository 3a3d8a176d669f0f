"""Measures and resampling that every tool shares."""
