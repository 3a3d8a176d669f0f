"""An audit's folder: its page, and its figures as JSON."""

from pathlib import Path
from typing import Any

from luteal.output import REPORT, FolderFormat

AUDIT_FORMAT = FolderFormat(kind="audit", manifest="audit.json", version=1, contents=(REPORT,))


def write_audit(result: dict[str, Any], out: Path, *, force: bool) -> None:
    with AUDIT_FORMAT.write(out, private=result["heat_map"], force=force) as folder:
        (folder / REPORT).write_text(audit_page(result), encoding="utf-8")
        AUDIT_FORMAT.write_manifest(folder, result)


def audit_page(result: dict[str, Any]) -> str:
    from luteal.report.fidelity_figures import fidelity_figures
    from luteal.report.frame import render
    from luteal.report.privacy_figures import privacy_figures

    headline, _ = fidelity_in_words(result["fidelity"])
    return render(
        "audit.html",
        **result,
        fidelity_headline=headline,
        wrong_means=list(_wrong_means(result["fidelity"]["new_people"]["everyone"]).values()),
        fidelity_figures=fidelity_figures(result["fidelity"]["new_people"]["everyone"]),
        privacy_figures=privacy_figures(result["privacy"]),
    )


def fidelity_in_words(fidelity: dict[str, Any]) -> tuple[str, list[str]]:
    """How new people stand against the targets, and a line for each miss and each wrong mean."""
    everyone = fidelity["new_people"]["everyone"]
    targets = list(everyone.get("targets", {}).values())
    if not targets:
        return f"not measured: {everyone.get('skipped', 'too few people have cycles')}", []
    statuses = [target["status"] for target in targets]
    headline = f"{statuses.count('met')} of {len(targets)} targets met"
    for status in ("missed", "unclear"):
        if status in statuses:
            headline += f", {statuses.count(status)} {status}"
    if wrong := _wrong_means(everyone):
        headline = f"wrong mean {' and '.join(wrong)}; {headline}"
    misses = [
        f"{target['title']}: {target['value']:.3g}, over the limit of {target['limit']:g}."
        for target in targets
        if target["status"] == "missed"
    ]
    return headline, [*wrong.values(), *misses]


def _wrong_means(population: dict[str, Any]) -> dict[str, str]:
    """A sentence for each, by the length's name."""
    from luteal.auditing.fidelity.targets import wrong_means

    means = {key.replace("_", " "): mean for key, mean in wrong_means(population).items()}
    return {
        name: f"Mean {name} is {mean['synthetic']:.2f} days against a real {mean['real']:.2f}; "
        f"chance alone leaves a gap of about {mean['floor']:.2f}."
        for name, mean in means.items()
    }
