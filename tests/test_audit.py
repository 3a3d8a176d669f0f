import copy
import json
import re
from html.parser import HTMLParser

import pytest
from logs import cohort_of, periods
from typer.testing import CliRunner

import luteal
from luteal.auditing.audit import assess_fidelity
from luteal.cli import app
from luteal.cohort.split import TEST, split_of
from luteal.report.audit import audit_page, write_audit


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.text += text


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("audit") / "out"


@pytest.fixture(scope="module")
def result(model, simulated, folder):
    synthetic = model.generate(200)
    return luteal.audit(model, simulated, synthetic=synthetic, out=folder, heat_map=True)


def test_the_json_is_the_result_and_scores_the_test_people(result, folder, simulated):
    written = json.loads((folder / "audit.json").read_text(), parse_constant=pytest.fail)
    assert written == {"format_version": 1, **result}
    tested = (split_of(simulated.users["user_id"]) == TEST).sum()
    fidelity = result["fidelity"]
    assert fidelity["new_people"]["everyone"]["people"]["real"] == tested
    assert fidelity["splits"]["test"]["people"] == tested
    assert fidelity["continuations"]["everyone"]["one_to_one"]["cycles"] > 0


def test_the_page_stands_alone_and_names_nobody(result, folder, simulated):
    html = (folder / "report.html").read_text(encoding="utf-8")
    page = Page(html)
    assert page.text.index(result["privacy"]["reasons"][0]) < page.text.index("Cycles and periods")
    assert "svg" in page.tags and "script" not in page.tags
    ids = [value for name, value in page.attributes if name == "id"]
    links = [value for name, value in page.attributes if name in ("href", "xlink:href", "src")]
    assert len(ids) == len(set(ids))
    assert all(link.startswith("data:") or link[1:] in ids for link in links)
    everything = html + json.dumps(result)
    assert not re.search("|".join(map(re.escape, simulated.users["user_id"])), everything)


def test_a_heat_map_makes_the_output_private(result, folder):
    assert "Keep this report private" in (folder / "report.html").read_text(encoding="utf-8")
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])


def test_category_names_stay_text(result):
    name = r"<script>$\oops{$ 痛"
    changed = copy.deepcopy(result)
    everyone = changed["fidelity"]["new_people"]["everyone"]
    everyone["categories"]["shares"] = {name: everyone["categories"]["shares"]["pain"]}
    everyone |= {part: {"skipped": "why"} for part in ("archetypes", "phases", "ages", "drift")}
    page = Page(audit_page(changed))
    assert "script" not in page.tags and page.text.count(name) == 2
    assert "Skipped: why." in page.text


def test_a_handful_of_people_gives_a_page_of_skipped_sections(result, model, simulated, tmp_path):
    few = cohort_of({f"p{i}": periods(0, 28) for i in range(8)})
    fidelity = assess_fidelity(model, few, simulated)
    assert "skipped" in fidelity["continuations"]
    write_audit(result | {"fidelity": fidelity}, tmp_path / "out", force=False)
    assert "not measured" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_an_existing_audit_is_refused_before_any_work(result, folder):
    with pytest.raises(luteal.LutealError, match="--force"):
        luteal.audit("no model", "no cohort", out=folder)


@pytest.mark.parametrize(("verdict", "code"), [("pass", 0), ("fail", 3), ("inconclusive", 4)])
def test_the_exit_code_is_the_verdict(result, monkeypatch, verdict, code):
    judged = result | {"privacy": result["privacy"] | {"verdict": verdict}}
    monkeypatch.setattr("luteal.io.read", lambda *_, **__: None)
    monkeypatch.setattr("luteal.api.judging.audit", lambda *_, **__: judged)
    run = CliRunner().invoke(app, ["audit", "starter", "cohort", "--out", "out"])
    assert run.exit_code == code
    assert run.stdout.startswith(f"Privacy: {verdict}")
    assert result["privacy"]["reasons"][0] in run.stdout
