"""The manual's examples run, on few people and with a few training steps."""

import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from exports import clue, oura_csv, write, zipped
from typer.testing import CliRunner

import luteal
from luteal.cli import app
from luteal.training.recipe import Budget

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PEOPLE, FIRST_ID = 40, "tracker-measured-2-0000000"
PUBLIC_FILES = ("CrMcyclelength_share.csv", "FedCycleData071012.csv")
LEFT_OUT = ("tracker-measured-1-0000048", "--grid quick")
"""A person beyond the first few, and dozens of runs. Their tests are elsewhere."""


def examples(page):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [(language, _shrunk(textwrap.dedent(code))) for language, code in blocks]


def _shrunk(code):
    code = re.sub(r"--users \d+ --sensor core", "--users 20 --sensor basal", code)
    code = re.sub(r"(--users |simulate\(|generate\((?:users=)?)[\d_]+", rf"\g<1>{PEOPLE}", code)
    code = re.sub(r"--age \S+ ", "", code)  # so few people give no age a token
    return code.replace("--preset small", "--preset tiny")


@pytest.fixture(scope="module")
def materials(tmp_path_factory):
    """Every file that the examples take the reader to have."""
    folder = tmp_path_factory.mktemp("materials")
    cohort = luteal.simulate(PEOPLE, sensor="basal", seed=2)
    for name in ("cohort", "other-cohort", "real", "other", "SOURCE"):
        cohort.save(folder / name)
    tables = {
        "events": cohort.events,
        "periods": cohort.events.query("category == 'period'"),
        "people": cohort.users,
        "temperatures": cohort.temperatures,
        "lh": cohort.truth[["user_id", "ovulation"]].dropna(),
        "log": cohort.events.rename(columns={"user_id": "woman"}),
        "my-log": cohort.select(cohort.users["user_id"][:1]).events,
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)

    export = zipped({"measurements.json": clue()})
    for name in ("export.zip", "clue.zip", "exports/01/clue.zip"):
        write(folder / name, export)
    write(folder / "oura.csv", oura_csv({60: 0.1, 61: 0.2}))
    write(folder / "bbt.csv", "time,temperature\n2024-03-01 07:00,36.5\n")

    model = luteal.train(cohort, epochs=1)
    for name in ("model", "MODEL"):
        model.save(folder / name)
    for name in ("synthetic", "to-share"):
        model.generate(PEOPLE, out=folder / name)
    luteal.fertility.train(cohort, epochs=1, out=folder / "mine")
    return folder


def make_room(name):
    if Path(name).is_dir():
        shutil.rmtree(name)
    Path(name).unlink(missing_ok=True)


def run_shell(code):
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("printf"):
            subprocess.run(line, shell=True, check=True)
        elif line.startswith("luteal ") and not any(text in line for text in LEFT_OUT):
            words = shlex.split(line.replace("--user ID", f"--user {FIRST_ID}"), comments=True)[1:]
            if "--out" in words:
                make_room(words[words.index("--out") + 1])
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code in ((0, 3, 4) if words[0] == "audit" else (0,)), result.output


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_a_pages_examples_run(page, materials, tmp_path, monkeypatch, request):
    shutil.copytree(materials, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Budget, "spent", lambda _, steps, seconds: steps / 3)
    for name in PUBLIC_FILES:
        if any(name in code for _, code in examples(page)):
            shutil.copy(next(request.getfixturevalue("shared").rglob(name)), name)
    cohort = luteal.read("cohort")
    names = {"luteal": luteal, "model": luteal.load("model"), "cohort": cohort}
    names["ids"] = cohort.users["user_id"].tolist()
    for language, code in examples(page):
        if language == "sh":
            run_shell(code)
        else:
            for name in re.findall(r'(?:out=|save\()"([^"]+)"', code):
                make_room(name)
            exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if section:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert section in {
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            }
