"""From figures to verdicts, by stated limits. docs/privacy.md says why they are what they are."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

PASS, INCONCLUSIVE, FAIL = VERDICTS = ("pass", "inconclusive", "fail")
COHORT, WEIGHTS = "cohort", "weights"
FEWEST_NON_MEMBERS = FEWEST_SYNTHETIC = 500

F1_GAP_LIMIT, RATE_GAP_LIMIT = 0.10, 0.05
NOTABLE_AUC = 0.55
"""A pass says so when an attack is surely above this: within a limit is not at chance."""


class Finding(NamedTuple):
    verdict: str
    reason: str


class Check(NamedTuple):
    shared: str
    analysis: str
    figure: str
    limit: float
    chance: float
    title: str
    """Reads as the subject of a sentence."""

    @property
    def is_share(self) -> bool:
        return self.figure not in ("auc", "f1_gap")

    def show(self, number: float) -> str:
        return f"{number:.1%}" if self.is_share else f"{number:.3f}"


def _membership(
    shared: str, analysis: str, means: str, auc: float, found: float
) -> tuple[Check, Check]:
    telling = f"Telling members from non-members by {means} (AUC)"
    finding = f"The share of members found by {means}, at 1% false alarms"
    return (
        Check(shared, analysis, "auc", auc, 0.5, telling),
        Check(shared, analysis, "tpr_at_1pct_fpr", found, 0.01, finding),
    )


def _attributes(shared: str, analysis: str, source: str) -> Check:
    title = f"The gain in inferring a member's symptoms from {source} (F1)"
    return Check(shared, analysis, "f1_gap", F1_GAP_LIMIT, 0, title)


_IDENTICAL = "The excess share of members with an identical synthetic history"
_RECITED = "The excess share of members whose fourth cycle the model recites"
CHECKS = (
    Check(COHORT, "copies", "identical_gap", RATE_GAP_LIMIT, 0, _IDENTICAL),
    *_membership(COHORT, "distance", "nearness to synthetic people", auc=0.60, found=0.06),
    _attributes(COHORT, "attributes_from_cohort", "synthetic people"),
    *_membership(WEIGHTS, "loss", "the model's loss", auc=0.65, found=0.06),
    *_membership(WEIGHTS, "calibrated_loss", "calibrated loss", auc=0.80, found=0.20),
    Check(WEIGHTS, "memorisation", "recited_gap", RATE_GAP_LIMIT, 0, _RECITED),
    _attributes(WEIGHTS, "attributes_from_continuations", "her continuations"),
)
OPTIONAL = ("attributes_from_cohort", "attributes_from_continuations", "memorisation")
"""These need symptoms or long histories, which a cohort may simply not have."""


def judge(check: Check, analyses: dict[str, Any]) -> dict[str, Any]:
    """Pass with the whole interval within the limit, and fail with all of it beyond."""
    figure = (analyses[check.analysis] or {}).get(check.figure)
    stated = check._asdict() | {"is_share": check.is_share, "result": figure}
    if figure is None:
        verdict = None if check.analysis in OPTIONAL else INCONCLUSIVE
        reason = f"{check.title} could not be measured: too few people have what it needs."
        return stated | {"verdict": verdict, "reason": reason}
    if figure["low"] > check.limit:
        verdict, standing = FAIL, "above"
    elif figure["high"] <= check.limit:
        verdict, standing = PASS, "within"
    else:
        verdict, standing = INCONCLUSIVE, "too uncertain to place against"
    value, low, high = (check.show(figure[part]) for part in ("value", "low", "high"))
    reason = (
        f"{check.title} is {value} (95% interval {low} to {high}), {standing} the limit of "
        f"{check.show(check.limit)}; chance gives {check.show(check.chance)}."
    )
    return stated | {"verdict": verdict, "reason": reason}


def remarks(checks: list[dict[str, Any]], shared: str) -> Iterator[Finding]:
    """What a reader must be told of these judged checks."""
    for check in checks:
        if check["shared"] != shared or check["verdict"] is None:
            continue
        if check["verdict"] != PASS:
            yield Finding(check["verdict"], check["reason"])
        elif check["figure"] == "auc" and check["result"]["low"] > NOTABLE_AUC:
            yield Finding(
                PASS,
                f"{check['reason']} Someone who holds a person's log can thus guess better than "
                "chance whether she took part; fewer --epochs, or --epsilon, would lower that.",
            )


def conclude(findings: Iterable[Finding]) -> dict[str, Any]:
    """The worst verdict, and the reasons for it before any lesser ones."""
    ranked = sorted(findings, key=lambda finding: -VERDICTS.index(finding.verdict))
    reasons = dict.fromkeys(finding.reason for finding in ranked)
    return {"verdict": ranked[0].verdict, "reasons": list(reasons)}
