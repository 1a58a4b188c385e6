"""The workflows of project.yml, run on a copy of the project."""

import json
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import srsly
from typer.main import get_command

from spacy_wsd import read_notes
from spacy_wsd.cli import app
from spacy_wsd.formats.output import write_jsonl

ROOT = Path(__file__).parents[1]


@pytest.fixture
def project(demo, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copytree(demo, tmp_path / "corpora" / "demo")
    return tmp_path


def run(project, name, *overrides):
    command = [sys.executable, "-m", "spacy", "project", "run", name, project, *overrides]
    return subprocess.check_output(command, cwd=project, text=True)


def test_all_trains_evaluates_and_packages_a_users_own_files(project):
    (project / "corpora" / "demo" / "notes.jsonl").rename(project / "my notes.jsonl")
    run(project, "all", "--vars.notes", "my notes.jsonl", "--vars.cues", "", "--vars.name", "mine")
    scores = json.loads((project / "output" / "scores.json").read_text())
    assert scores["wsd_acc"] > scores["wsd_majority_acc"]
    with tarfile.open(next(project.glob("output/packages/en_mine-*/dist/*.tar.gz"))) as package:
        assert any(name.endswith("informed_wsd/weights.npz") for name in package.getnames())
    assert "RA = room air" in run(project, "show")


def test_the_casi_workflow_runs_on_the_native_file(project, corpora):
    run(project, "casi", "--vars.casi", corpora / "casi" / "native-CVA.txt")
    scores = json.loads((project / "output" / "casi" / "scores.json").read_text())
    assert scores["wsd_acc"] > scores["wsd_majority_acc"]


def test_the_benchmark_workflow_reaches_the_whole_msh_table(project, monkeypatch, capfd):
    pytest.importorskip("matplotlib")
    assert "learning" in srsly.read_yaml(ROOT / "project.yml")["workflows"]["benchmark"]
    shutil.copytree(ROOT / "benchmarks", project / "benchmarks")
    monkeypatch.setenv("WSD_CORPORA", str(project / "nowhere"))
    with pytest.raises(subprocess.CalledProcessError):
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


STEPS = srsly.read_yaml(ROOT / "project.yml")["commands"]
LINES = {step["name"]: line for step in STEPS for line in step["script"] if "-m spacy_wsd" in line}


@pytest.mark.parametrize("step", LINES)
def test_steps_use_commands_and_options_that_exist(step):
    name, *arguments = shlex.split(LINES[step])[3:]
    known = {option for each in get_command(app).commands[name].params for option in each.opts}
    assert {argument for argument in arguments if argument.startswith("-")} <= known


def test_the_dev_extra_pulls_in_every_other():
    metadata = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text())
    extras = metadata["project"]["optional-dependencies"]
    assert f"spacy-wsd[{','.join(sorted(extras.keys() - {'dev'}))}]" in extras["dev"]
