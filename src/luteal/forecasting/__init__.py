"""Forecasts for people, from what they had logged by a given day."""
