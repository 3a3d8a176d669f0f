import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import periods, shard_of

from luteal.errors import LutealError
from luteal.events.codec import decode, encode
from luteal.events.store import fetch, store
from luteal.events.tokens import Timelines
from luteal.events.vocabulary import Vocabulary

KNOWN = ["emotion:sad", "pain:cramps", "period:light", "period:medium", "period:spotting", "sex:x"]
PEOPLE = {f"p{i}": [(0, item) for item in KNOWN] for i in range(5)}
VOCABULARY = Vocabulary.fit([shard_of(PEOPLE, age=30.5, bmi=22, birth_control="none")])


def spelled(shard, vocabulary=VOCABULARY):
    return " ".join(vocabulary.names[token] for token in encode(shard, vocabulary)[0]["token"])


def test_a_history_is_spelled_as_in_the_paper():
    log = [(0, "pain:cramps"), (2, "period:light"), (2, "emotion:sad"), (3, "period:medium")]
    log += [(30, "sex:x"), (30, "period:medium"), (100, "emotion:sad"), (300, "period:light")]
    assert spelled(shard_of({"a": log}, age=30, bmi=24.9)) == (
        "START <age:30> <bmi:normal> <birth_control:unknown> <year:2024> <ever_birth_control:no> "
        "PCS pain:cramps PCE D2 CS emotion:sad period:light D1 period:medium CE D27 "
        "CS period:medium sex:x W10 emotion:sad CE M6 CS period:light END"
    )


@pytest.mark.parametrize(
    ("days", "token"), [(60, "D60"), (61, "W8"), (63, "W9"), (120, "W17"), (121, "M4"), (150, "M5")]
)
def test_gap_thresholds(days, token):
    assert f"CE {token} CS" in spelled(shard_of({"a": periods(0, days, days=1)}))


def from_tokens_alone(timelines):
    return Timelines.join(
        [
            Timelines.from_tokens(steps["token"][None])[0]
            for steps in map(timelines.__getitem__, range(len(timelines)))
        ]
    )


def logs(longest_gap):
    day = st.tuples(st.integers(1, longest_gap), st.sets(st.sampled_from(KNOWN), min_size=1))
    return st.lists(st.lists(day, max_size=12), min_size=1, max_size=3).map(
        lambda people: {
            f"p{who}": [
                (at, item)
                for at, (_, items) in zip(np.cumsum([gap for gap, _ in days]), days, strict=True)
                for item in items
            ]
            for who, days in enumerate(people)
        }
    )


@given(logs(60), st.integers(-5, 400))
def test_decoding_gives_the_in_vocabulary_log_back(people, stray_day):
    known = shard_of(people)
    timelines = encode(
        shard_of({w: [*log, (stray_day, "rare:x")] for w, log in people.items()}), VOCABULARY
    )
    decoded = decode(from_tokens_alone(timelines), VOCABULARY, known.users, known.first_day)
    pd.testing.assert_frame_equal(decoded.events(), known.events())


@given(logs(1800))
def test_long_gaps_lose_under_a_month_and_encode_the_same_again(people):
    shard = shard_of(people)
    timelines = encode(shard, VOCABULARY)
    decoded = decode(from_tokens_alone(timelines), VOCABULARY, shard.users, shard.first_day)
    lost = (np.diff(shard.day) - np.diff(decoded.day))[np.diff(shard.person) == 0]
    assert ((lost >= 0) & (lost < 30)).all()
    assert (encode(decoded, VOCABULARY).steps["token"] == timelines.steps["token"]).all()


def test_rare_words_and_free_text_stay_out_of_the_vocabulary():
    people = {who: [*log, (1, "notes:call mum"), (1, "tags:x")] for who, log in PEOPLE.items()}
    for who in list(people)[:4]:
        people[who] += [(day, "pain:rare") for day in range(50)]
    vocabulary = Vocabulary.fit([shard_of(people, age=[58, 58, 58, 58, 20])])
    assert list(map(str, vocabulary.items)) == KNOWN
    assert vocabulary.prompt["age"] == ["unknown"]
    with pytest.raises(LutealError, match="too few people"):
        Vocabulary.fit([shard_of({"a": periods(0)})])


def test_an_unknown_flow_still_starts_a_cycle():
    shard = shard_of({"a": [(0, "period:heavy"), (28, "period:unspecified")]})
    assert spelled(shard).endswith("CS period:medium CE D28 CS period:medium END")


def test_only_the_lifetime_flag_sees_later_birth_control():
    users = shard_of(
        PEOPLE | {f"q{i}": periods(0) for i in range(5)}, birth_control=["pill"] * 5 + ["none"] * 5
    )
    later = shard_of({"a": periods(0, 28)}, [("a", 20, None, "hormonal")])
    assert "<ever_birth_control:no>" in spelled(later, Vocabulary.fit([users]))
    assert "<ever_birth_control:yes>" in spelled(later, Vocabulary.fit([users], lifetime_flag=True))


def test_the_store_is_mapped_and_leaves_no_file(tmp_path):
    parts = [encode(shard_of({"a": periods(0, n)}), VOCABULARY) for n in (20, 30, 40)]
    stored = store(parts, tmp_path)
    assert isinstance(stored.steps.base, np.memmap)
    assert [stored[i].tolist() for i in range(3)] == [part[0].tolist() for part in parts]
    assert not list(tmp_path.iterdir())
    for _ in range(2):  # giving the pages back must not lose what they held
        fetched = fetch(stored, np.array([2, 0]))
        assert [fetched[i].tolist() for i in range(2)] == [parts[i][0].tolist() for i in (2, 0)]
