"""The whole job, on simulated people."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.audits import describe_audit
from luteal.cli.options import Force, Seed, emit
from luteal.output import FolderFormat

app = Typer()


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("luteal-demo"),
    users: Annotated[int, Option(help="How many people to simulate and to generate.")] = 5_000,
    minutes: Annotated[float, Option(help="How long to train.")] = 2,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Simulate people, train on them, generate others, forecast, and audit."""
    from luteal.cohort import COHORT_FORMAT
    from luteal.events.model import MODEL_FORMAT
    from luteal.report.audit import AUDIT_FORMAT, REPORT
    from luteal.stats.overview import overview

    nested = {
        "simulated": COHORT_FORMAT,
        "model": MODEL_FORMAT,
        "synthetic": COHORT_FORMAT,
        "audit": AUDIT_FORMAT,
    }
    layout = FolderFormat("demo", "demo.json", 1, contents=("forecast.csv",), nested=nested)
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
        layout.write_manifest(folder, {"users": users, "minutes": minutes, "seed": seed})
    echo(f"\nEverything is in {out}; open {out / 'audit' / REPORT}")
