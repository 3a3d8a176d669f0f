"""The whole audit: one synthetic cohort, judged for privacy and for fidelity."""

from luteal.auditing.fidelity.comparison import compare, compare_continuations
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, needs, or_skipped
from luteal.auditing.fidelity.splits import cohort_table
from luteal.auditing.fidelity.summaries import PROMPT_CYCLES
from luteal.auditing.privacy import assess_privacy
from luteal.cohort import Cohort
from luteal.cohort.schema import OPEN_END
from luteal.cohort.split import TEST
from luteal.cycle import find_cycles
from luteal.events.corpus import people_in
from luteal.events.model import EventModel
from luteal.progress import log
from luteal.stats.bootstrap import DRAWS, LEVEL
from luteal.stats.distances import LOG_BASE
from luteal.stats.engagement import day_after_cycles
from luteal.stats.sampling import at_most, full_shards

FEWEST_GENERATED, MOST_GENERATED = 1_000, 20_000
MOST_CONTINUED = 2_000


def audit(
    model: EventModel, cohort: Cohort, synthetic: Cohort | None, *, heat_map: bool, seed: int
) -> Json:
    """What `audit.json` holds. Without `synthetic`, the model generates new people."""
    supplied = synthetic is not None
    if synthetic is None:
        users = min(max(len(cohort), FEWEST_GENERATED), MOST_GENERATED)
        log.info("Generating %s people to audit.", f"{users:,}")
        synthetic = model.generate(users, seed=seed)
    log.info("Testing privacy.")
    privacy = assess_privacy(model, cohort, synthetic, seed=seed)
    log.info("Measuring fidelity.")
    return {
        "seed": seed,
        "heat_map": heat_map,
        "source": {"origin": cohort.origin, "people": len(cohort)},
        "synthetic": {"origin": synthetic.origin, "people": len(synthetic), "supplied": supplied},
        "privacy": privacy,
        "fidelity": assess_fidelity(model, cohort, synthetic, heat_map=heat_map, seed=seed),
    }


def assess_fidelity(
    model: EventModel, cohort: Cohort, synthetic: Cohort, *, heat_map: bool = False, seed: int = 0
) -> Json:
    """Both modes of generation against the test people, whom the model never saw."""
    fold = model.training["fold"]
    tested, continuable = [], []
    for shard in people_in(cohort, TEST, fold, model.training["min_cycles"]):
        has_prompt = day_after_cycles(shard, find_cycles(shard), PROMPT_CYCLES) != OPEN_END
        tested += shard.users["user_id"].tolist()
        continuable += shard.users["user_id"][has_prompt].tolist()
    prompted = cohort.select(at_most(MOST_CONTINUED, continuable, seed))
    return {
        "method": {
            "log_base": LOG_BASE,
            "draws": DRAWS,
            "level": LEVEL,
            "smallest_cell": SMALLEST_CELL,
            "prompt_cycles": PROMPT_CYCLES,
            "most_continued": MOST_CONTINUED,
        },
        "splits": cohort_table(cohort, fold),
        "new_people": compare(cohort.select(tested), synthetic, heat_map=heat_map, seed=seed),
        "continuations": or_skipped(_continuations, model, prompted, seed),
    }


def _continuations(model: EventModel, people: Cohort, seed: int) -> Json:
    needs(
        len(people) >= SMALLEST_CELL,
        f"fewer than {SMALLEST_CELL} test people have {PROMPT_CYCLES} cycles to continue from",
    )
    people = Cohort.collect(full_shards(people), people.origin)
    generated = model.continue_from(people, prompt_cycles=PROMPT_CYCLES, seed=seed)
    return compare_continuations(people, generated, seed=seed)
