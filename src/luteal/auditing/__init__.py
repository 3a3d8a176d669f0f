"""Whether a synthetic cohort is faithful to the real one, and whether it gives anyone away."""
