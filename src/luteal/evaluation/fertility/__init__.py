"""How well ovulation is dated and fertility estimated, beside baselines."""
