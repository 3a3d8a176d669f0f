"""People and their logs: the one type that real, simulated and synthetic data share."""

from luteal.cohort.cohort import Cohort, Origin
from luteal.cohort.folder import COHORT_FORMAT
from luteal.cohort.shard import Shard

__all__ = ["COHORT_FORMAT", "Cohort", "Origin", "Shard"]
