"""Events tokenised a second: Luteal beside a pandas loop over people, in one run.

Both start from the same table of events in memory, and must give the same tokens. The loop is
spared what it can be: the prompts are handed to it, it maps words to ids once for the whole
table, it walks plain lists and not rows, and it does not mark excluded cycles.
"""

import argparse
import time

import numpy as np

import luteal
from luteal.cohort import Shard
from luteal.cohort.schema import BLEEDING
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.events.codec import encode
from luteal.events.tokens import CE, CS, END, PCE, PCS, gap_token
from luteal.events.vocabulary import Vocabulary


def pandas_loop(events, prompts, vocabulary):
    ids = {name: number for number, name in enumerate(vocabulary.names)}
    gaps = gap_token(np.arange(10_000)).tolist()
    words = events["category"] + ":" + events["value"]
    events = events.assign(token=words.map(ids), bleeding=words.isin(map(str, BLEEDING)))
    events = events.dropna(subset="token").astype({"token": int})
    timelines = {}
    for user_id, log in events.groupby("user_id"):
        log = log.sort_values(["date", "token"])
        bleeds = log.loc[log["bleeding"], "date"]
        starts = bleeds[~(bleeds.diff().dt.days <= SAME_PERIOD_DAYS)]
        days = log["date"].diff().dt.days.fillna(-1).astype(int)
        opens = log["date"].isin(starts)
        tokens, closer = list(prompts[user_id]), PCE
        for gap, opening, token in zip(
            days.tolist(), opens.tolist(), log["token"].tolist(), strict=True
        ):
            if gap < 0:
                tokens.append(CS if opening else PCS)
            elif gap:
                tokens += [closer, gaps[gap], CS] if opening else [gaps[gap]]
            if opening:
                closer = CE
            tokens.append(token)
        timelines[user_id] = [*tokens, END]
    return timelines


def timed(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=5_000)
    cohort = luteal.simulate(parser.parse_args().people)
    vocabulary, users, spans = Vocabulary.fit(cohort.shards()), cohort.users, cohort.spans
    events = cohort.events
    prompts = np.concatenate([vocabulary.prompt_tokens(shard) for shard in cohort.shards()])
    prompts = dict(zip(users["user_id"], prompts.tolist(), strict=True))

    theirs, loop = timed(pandas_loop, events, prompts, vocabulary)
    shard, converting = timed(lambda: Shard.from_events(users, events, spans=spans))
    ours, encoding = timed(encode, shard, vocabulary)
    tokens = {id_: ours[row]["token"].tolist() for row, id_ in enumerate(users["user_id"])}
    if any(tokens[id_] != expected for id_, expected in theirs.items()):
        raise SystemExit("the tokens differ")
    print(f"{len(theirs):,} people, {len(events):,} events, the same tokens. Events a CPU second:")
    for name, seconds in {
        "pandas loop": loop,
        "Luteal, from the same table": converting + encoding,
        "Luteal, from a cohort's arrays": encoding,
    }.items():
        print(f"{name:32}{len(events) / seconds:12,.0f}{loop / seconds:7.1f}x")


if __name__ == "__main__":
    main()
