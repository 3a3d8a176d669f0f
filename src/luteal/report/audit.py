"""An audit's folder: its page, and its figures as JSON."""

from pathlib import Path
from typing import Any

from luteal.output import FolderFormat

REPORT = "report.html"
AUDIT_FORMAT = FolderFormat(kind="audit", manifest="audit.json", version=1, contents=(REPORT,))


def write_audit(result: dict[str, Any], out: Path, *, force: bool) -> None:
    with AUDIT_FORMAT.write(out, private=result["heat_map"], force=force) as folder:
        (folder / REPORT).write_text(audit_page(result), encoding="utf-8")
        AUDIT_FORMAT.write_manifest(folder, result)


def audit_page(result: dict[str, Any]) -> str:
    from luteal.report.fidelity_figures import fidelity_figures
    from luteal.report.frame import render
    from luteal.report.privacy_figures import privacy_figures

    return render(
        "audit.html",
        **result,
        fidelity_headline=fidelity_in_words(result["fidelity"])[0],
        fidelity_figures=fidelity_figures(result["fidelity"]["new_people"]["everyone"]),
        privacy_figures=privacy_figures(result["privacy"]),
    )


def fidelity_in_words(fidelity: dict[str, Any]) -> tuple[str, list[str]]:
    """How new people stand against the targets, and a line for each one missed."""
    everyone = fidelity["new_people"]["everyone"]
    targets = list(everyone.get("targets", {}).values())
    if not targets:
        return f"not measured: {everyone.get('skipped', 'too few people have cycles')}", []
    statuses = [target["status"] for target in targets]
    headline = f"{statuses.count('met')} of {len(targets)} targets met"
    for status in ("missed", "unclear"):
        if status in statuses:
            headline += f", {statuses.count(status)} {status}"
    return headline, [
        f"{target['title']}: {target['value']:.3g}, over the limit of {target['limit']:g}."
        for target in targets
        if target["status"] == "missed"
    ]
