"""The whole job, on simulated people."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.audits import describe_audit
from luteal.cli.options import FolderOut, Force, Seed, emit
from luteal.output import REPORT, FolderFormat

app = Typer()
PAGE = "me.html"
MOST_MEASURED = 500


@app.command()
def demo(
    out: FolderOut = Path("luteal-demo"),
    users: Annotated[int, Option(help="How many people to simulate and to generate.")] = 5_000,
    minutes: Annotated[float, Option(help="How long to train.")] = 2,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Simulate people, train on them, generate others, forecast, audit, and date ovulation."""
    from luteal.cohort import COHORT_FORMAT
    from luteal.evaluation.fertility.evaluation import EVALUATION_FORMAT
    from luteal.report.audit import AUDIT_FORMAT
    from luteal.stats.overview import overview
    from luteal.training.model_folder import MODEL_FORMAT

    nested = {
        "simulated": COHORT_FORMAT,
        "model": MODEL_FORMAT,
        "synthetic": COHORT_FORMAT,
        "audit": AUDIT_FORMAT,
        "fertility": EVALUATION_FORMAT,
    }
    layout = FolderFormat("demo", "demo.json", 1, ("forecast.csv", PAGE), nested=nested)
    with layout.write(out, private=False, force=force) as folder:
        simulated = luteal.simulate(users, seed=seed, out=folder / "simulated")
        echo(f"Made {simulated.summary()}")
        model = luteal.train(
            simulated, preset="tiny", minutes=minutes, seed=seed, out=folder / "model"
        )
        echo(f"Trained {model.summary()}")
        synthetic = model.generate(users, seed=seed, out=folder / "synthetic")
        echo(f"Made {synthetic.summary()}\n")
        echo(overview({"simulated": simulated, "synthetic": synthetic}).round(1).to_string())
        forecast = luteal.forecast(simulated, model, today="last")
        emit([forecast], folder / "forecast.csv", private=False, force=False)
        echo("\nNext periods, from each person's last entry:")
        echo(forecast.head().to_string(index=False))
        audit = luteal.audit(model, simulated, synthetic=synthetic, out=folder / "audit", seed=seed)
        echo("\n" + describe_audit(audit))
        _temperature_leg(folder, min(users, MOST_MEASURED), seed)
        layout.write_manifest(folder, {"users": users, "minutes": minutes, "seed": seed})
    pages = (out / "audit" / REPORT, out / "fertility" / REPORT, out / PAGE)
    echo(f"\nEverything is in {out}; open {', '.join(map(str, pages))}")


def _temperature_leg(folder: Path, users: int, seed: int) -> None:
    measured = luteal.simulate(users, sensor="basal", seed=seed)
    echo(f"\nMade {measured.summary()}")
    scores = luteal.fertility.evaluate(measured, seed=seed, out=folder / "fertility").labels
    echo("Ovulations dated within two days:")
    for row in scores.query("against == 'truth' and among == 'usable'").itertuples():
        echo(f"  {row.method}: {row.within_2_days:.0%}")
    busiest = measured.events["user_id"].mode()[0]
    luteal.forecast(measured, user=busiest, today="last", out=folder / PAGE)
