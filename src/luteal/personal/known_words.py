"""Which logged values the page may show. Anything else could be a name or a private remark."""

import re
from functools import cache

from luteal.cohort.scales import LADDERS, NONE_WORDS, YES
from luteal.io.apps.vocabulary import shared_items

NOT_SYMPTOMS = frozenset(
    {"activity", "appointment", "appointments", "birth", "collection", "contraception"}
    | {"contraceptive", "exercise", "injection", "intercourse", "iud", "leisure", "lh"}
    | {"medication", "meditation", "party", "partying", "patch", "pill", "pregnancy", "pregnant"}
    | {"ring", "sex", "sexual", "supplements", "test", "tests", "weight"}
    | {"bc", "hcg", "hpt", "implant", "lactation", "ovulation"}
    | {"bd", "condom", "condoms", "masturbated", "masturbation", "orgasm", "partner", "protected"}
    | {"unprotected", "alcohol", "cigarettes", "drinks", "gym", "workout", "yoga"}
    | {"clinic", "counselling", "dentist", "doctor", "gp", "gyn", "therapist", "therapy"}
    | {"antibiotic", "antibiotics", "antidepressant", "dose", "ibuprofen", "killers", "medications"}
    | {"medicine", "meds", "mg", "painkiller", "painkillers", "paracetamol", "pills", "plan"}
    | {"supplement", "tablet", "tablets", "took", "vitamin", "vitamins"}
)
"""Words in the categories of things that she does or measures. The page may be shown to others."""
TICKS = YES | {"present", "unspecified"}
_EVERYDAY = (
    "a abdominal aches achy anger annoyed anxiety average backache bit bloat bloating breast "
    "cheerful constipation content cramp cramping cravings depression diarrhoea dizzy down "
    "eggwhite emotional energetic extreme fair fatigue fatigued fine flash flush flushes gas "
    "grumpy headaches hours hungry insomnia irritability irritated little migraines mood moody "
    "muscle nausea nauseous nervous okay painful pimples poor relaxed sick sleepy slight slightly "
    "somewhat soreness spots stomach stress stretchy strong swelling tearful tenderness tense upset"
)


def is_known(value: str) -> bool:
    """A rating, a tick, or a value that is wholly in words of the shared vocabulary."""
    if value in TICKS or value in NONE_WORDS or re.fullmatch(r"-?\d{1,4}(\.\d+)?", value):
        return True
    return bool(value) and _lexicon().issuperset(_words(value))


def is_about_symptoms(category: str) -> bool:
    return NOT_SYMPTOMS.isdisjoint(re.findall("[a-z]+", category))


@cache
def _lexicon() -> frozenset[str]:
    # A miscarriage is not to be named because she typed the word.
    items = (item for item in shared_items().values() if item.category != "bleeding")
    texts = [" ".join(item) for item in items if is_about_symptoms(item.category)]
    return frozenset(_words(" ".join([*texts, *map(" ".join, LADDERS), _EVERYDAY])))


def _words(text: str) -> list[str]:
    return re.split("[ _/-]+", text)
