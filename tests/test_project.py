"""The workflows of project.yml, run on a copy of the project."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from subprocess import PIPE
from urllib.parse import urlsplit

import pytest
import spacy
import srsly
from weasel.cli.run import project_run

from spacy_wsd import ActiveLearner, evaluate, read_notes
from spacy_wsd.formats.output import write_jsonl

ROOT = Path(__file__).parents[1]


@pytest.fixture
def project(demo, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copytree(demo, tmp_path / "corpora" / "demo")
    return tmp_path


def command(project, name, *overrides):
    return [sys.executable, "-m", "spacy", "project", "run", name, project, *overrides]


def run(project, name, **variables):
    """As `spacy project run` does, but from this process, which saves starting spaCy."""
    overrides = {f"vars.{key}": str(value) for key, value in variables.items()}
    project_run(project, name, overrides=overrides)


@contextmanager
def at_the_page(project, *arguments):
    """Run a workflow up to its page. Afterwards, press Enter and let it finish."""
    options = {"cwd": project, "env": os.environ | {"BROWSER": "true"}, "text": True}
    with subprocess.Popen(command(project, *arguments), stdin=PIPE, stdout=PIPE, **options) as step:
        try:
            url = urlsplit(next(x for x in step.stdout if "The page is at" in x).split()[-1])
            with closing(HTTPConnection(url.netloc)) as connection:
                connection.request("GET", "/")
                connection.getresponse()
            yield
        finally:
            step.communicate("\n")
    assert step.returncode == 0


def test_the_demo_reads_the_sentence_and_then_measures_each_stage(project, capfd):
    run(project, "demo")
    first, _, then = capfd.readouterr().out.partition("Scores on 95 mentions")
    assert "Patient complains of chest pain and shortness of breath" in first
    accuracies = [int(row[0]) for row in re.findall(r"(\d+)% +(\d+)% +(\d+)%", then)]
    wsd = spacy.load(project / "output" / "demo").get_pipe("informed_wsd")
    scores = evaluate(wsd, read_notes(project / "corpora" / "demo" / "test.jsonl"))
    assert len(accuracies) == 4 and accuracies[0] < accuracies[-1] == round(100 * scores["wsd_acc"])


def test_a_site_starts_with_nothing_but_notes(project):
    (project / "notes.csv").write_text("text\nSats 97% on RA.\nHx of RA and on MTX.\n")
    for step in "start", "train", "expand", "apply":
        run(project, step, notes="notes.csv")
    for prefix in "glossary-", "":
        assert "RA (room air)" in (project / "output" / f"{prefix}expanded.jsonl").read_text()
        assert "methotrexate" in (project / "output" / f"{prefix}mentions.csv").read_text()


def test_discover_proposes_the_senses_of_an_inventory(project):
    run(project, "discover", inventory="corpora/demo/senses.csv")
    assert "room air" in (project / "output" / "senses.csv").read_text()


def test_answers_from_the_page_reach_the_package_and_an_audit_its_report(project):
    text = "Left with the RA, who signs the forms."
    write_jsonl(project / "notes.jsonl", [{"text": text}, {"text": "Sats 97% on RA."}])
    (project / "senses.csv").write_text("term,sense\nRA,room air\n")
    given = "--vars.notes", "notes.jsonl", "--vars.senses", "senses.csv"
    with (
        at_the_page(project, "review", *given),
        ActiveLearner.open(project / "output" / "workspace.db") as learner,
    ):
        learner.add_sense("RA", "research assistant")
        learner.answer(learner.search("RA", "forms")[0].question, "research assistant")
    [package] = project.glob("output/packages/en_wsd-*/en_wsd/en_wsd-*")
    scores = spacy.load(package)(text)._.mentions[0]["scores"]
    assert scores["research assistant"] > scores["room air"]
    assert json.loads((project / "output" / "scores.json").read_text())["wsd_mentions"] == 95

    audit = project / "output" / "audit.db"
    with at_the_page(project, "audit"), ActiveLearner.open(audit) as learner:
        learner.audit.start(3)
        while question := learner.audit.ask():
            learner.answer(question, "room air")
    assert "n = 3" in (project / "output" / "report.html").read_text()


def test_all_trains_evaluates_and_packages_a_users_own_files(project, capfd):
    (project / "corpora" / "demo" / "notes.jsonl").rename(project / "my notes.jsonl")
    given = "--vars.notes", "my notes.jsonl", "--vars.senses", "corpora/demo/senses.csv"
    given += "--vars.cues", "", "--vars.name", "mine"
    subprocess.run(command(project, "all", *given), cwd=project, check=True)
    scores = json.loads((project / "output" / "scores.json").read_text())
    assert scores["wsd_acc"] > scores["wsd_majority_acc"]
    with tarfile.open(next(project.glob("output/packages/en_mine-*/dist/*.tar.gz"))) as package:
        assert any(name.endswith("informed_wsd/weights.npz") for name in package.getnames())
    run(project, "show")
    assert "RA = room air" in capfd.readouterr().out


def test_the_casi_workflow_runs_on_the_native_file(project, corpora):
    run(project, "casi", casi=corpora / "casi" / "native-CVA.txt")
    scores = json.loads((project / "output" / "casi" / "scores.json").read_text())
    assert scores["wsd_acc"] > scores["wsd_majority_acc"]


def test_the_steps_for_msh_run_on_any_labelled_notes(project, capfd):
    pytest.importorskip("matplotlib")
    notes = "corpora/demo/test.jsonl"
    run(project, "msh", msh=notes)
    assert json.loads((project / "output" / "msh" / "scores.json").read_text())["wsd_mentions"]
    run(project, "compare", msh=notes)
    assert list((project / "output" / "msh" / "compare").glob("*.md"))
    with pytest.raises(SystemExit):
        run(project, "simulate", msh=notes)
    assert "No term has 100 or more labelled mentions" in capfd.readouterr().err


def test_the_benchmark_workflow_reaches_the_whole_msh_table(project, monkeypatch, capfd):
    pytest.importorskip("matplotlib")
    assert "learning" in srsly.read_yaml(ROOT / "project.yml")["workflows"]["benchmark"]
    shutil.copytree(ROOT / "benchmarks", project / "benchmarks")
    monkeypatch.setenv("WSD_CORPORA", str(project / "nowhere"))
    with pytest.raises(SystemExit):
        run(project, "learning")
    assert str(project / "nowhere" / "msh") in capfd.readouterr().err


def test_a_split_keeps_each_patient_and_each_text_on_one_side(tmp_path):
    notes = [{"text": f"note {i}", "patient": f"p{i % 40}"} for i in range(200)]
    notes += [{"text": f"copied {i % 40}"} for i in range(200)]
    write_jsonl(tmp_path / "notes.jsonl", notes)
    script = ROOT / "scripts" / "split.py"
    subprocess.run([sys.executable, script, tmp_path / "notes.jsonl", tmp_path], check=True)
    train, test = (
        [note.get("patient", note["text"]) for note in read_notes(tmp_path / f"{side}.jsonl")]
        for side in ("train", "test")
    )
    assert len(train) + len(test) == len(notes)
    assert 0 < len(test) < len(train)
    assert set(train).isdisjoint(test)


def test_the_dev_extra_pulls_in_every_other():
    metadata = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text())
    extras = metadata["project"]["optional-dependencies"]
    assert f"spacy-wsd[{','.join(sorted(extras.keys() - {'dev'}))}]" in extras["dev"]
