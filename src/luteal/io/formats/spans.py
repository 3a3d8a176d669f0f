"""`user_id, start, end, kind`: stretches that are hidden, pregnant, hormonal or unobserved."""

from luteal.cohort.schema import SPAN_KINDS
from luteal.io.intake import Format, Intake


def read(intake: Intake) -> None:
    for rows, person in intake.batches():
        start = intake.dates.days(rows, "start", required=True)
        end = intake.dates.days(rows, "end", required=False)
        rows.refuse(end < start, "end", "is before the start; correct one of them")
        kind = rows.text("kind").folded()
        problem = f"is not a kind of span; use one of {', '.join(SPAN_KINDS)}"
        rows.refuse(~kind.is_in(SPAN_KINDS), "kind", problem)
        intake.builder.add_spans(person, start, end, kind.per_row(kind.words))


FORMAT = Format("spans", lambda table: table.has("start", "kind"), ("start", "end", "kind"), read)
