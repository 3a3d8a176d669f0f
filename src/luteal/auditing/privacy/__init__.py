"""Whether a synthetic cohort, and the weights that made it, give away who was trained on."""

from luteal.auditing.privacy.assess import assess_privacy

__all__ = ["assess_privacy"]
