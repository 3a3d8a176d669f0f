"""Hashes that stay the same on every machine and in every release."""

import hashlib
from collections.abc import Iterable

import numpy as np

from luteal.cohort.schema import Array
from luteal.cohort.shard import Shard


def text_hashes(texts: Iterable[str]) -> Array:
    """A 64-bit hash of each text."""
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, dtype="<u8")


def digest(shards: Iterable[Shard]) -> str:
    """A fingerprint of who is in a cohort and what they logged, however it is sharded."""
    total = 0
    for shard in shards:
        people = text_hashes(shard.users["user_id"].tolist())
        items = text_hashes(map(str, shard.items))
        events = scramble(
            scramble(people[shard.person] + shard.day.astype(np.uint64)) + items[shard.item]
        )
        total += int(people.sum()) + int(events.sum())
    return hashlib.sha256(str(total % 2**64).encode()).hexdigest()


def scramble(values: Array) -> Array:
    """Mix the bits, so that sums of different rows do not cancel."""
    values = (values ^ (values >> 31)) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> 29)
