"""The verb of `luteal.fertility` that scores labels and models."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from luteal.api.fertility import load
from luteal.api.fertility_labels import Reference, reference_table
from luteal.arguments import checked
from luteal.errors import require
from luteal.io import Source, read
from luteal.output import Location

if TYPE_CHECKING:
    from luteal.evaluation.fertility.evaluation import FertilityEvaluation
    from luteal.ovulation.model import FertilityModel

Model: TypeAlias = "Location | FertilityModel | None"


@checked
def evaluate(
    source: Source,
    model: "Model | Sequence[Model] | Mapping[str, Model]" = None,
    *,
    reference: Reference | None = None,
    fold: int | None = None,
    other_people: bool = False,
    seed: int = 0,
    device: str | None = None,
    out: Location | None = None,
    force: bool = False,
) -> "FertilityEvaluation":
    """Score the labeller and fertility models beside baselines, on test people that none saw.

    The result's tables are `labels`, `filters`, `errors`, `errors_by_group`, `reliability`,
    `calibration`, `flags`, `avoiding` and `conceiving`.

    Args:
        model: By default the starter. Several, in a list or by name, are scored side by side,
            and differences and ratios are those of the first.
        reference: Ovulation dates or LH tests to score against. They are never a model's input.
        fold: Whose turn it is to be tested, 0 to 3. By default, as the models were trained.
        other_people: Vouch that none of these people trained the models.
        out: A folder for `report.html`, `evaluation.json` and the tables as CSV.
    """
    from luteal.evaluation.fertility import evaluation

    if out is not None:
        evaluation.EVALUATION_FORMAT.check_target(Path(out), force=force)
    models, cohort = _by_name(model, device), read(source)
    result = evaluation.evaluate(
        models,
        cohort,
        reference_table(cohort, reference),
        fold=fold,
        other_people=other_people,
        seed=seed,
    )
    if out is not None:
        from luteal.report.fertility import save_evaluation

        save_evaluation(result, Path(out), private=cohort.is_real, force=force)
    return result


def _by_name(
    given: "Model | Sequence[Model] | Mapping[str, Model]", device: str | None
) -> "dict[str, FertilityModel]":
    from luteal.evaluation.fertility.rivals import BUILT_IN

    if isinstance(given, Mapping):
        named = [(str(name), model) for name, model in given.items()]
    else:
        several = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        named = [(_name_of(model), model) for model in several]
    require(named, "no model was given; give one or more, or None for the starter")
    models: dict[str, FertilityModel] = {}
    for name, model in named:
        while name in models or name in BUILT_IN:
            name = f"{name} ({len(models) + 1})"
        models[name] = load(model, device=device)
    return models


def _name_of(model: Model) -> str:
    if isinstance(model, str | PathLike):
        return Path(model).absolute().name
    return "starter" if model is None else load(model).network.settings.preset
