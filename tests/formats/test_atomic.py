import os
import subprocess
import sys

import pytest

from spacy_wsd.formats.atomic import atomic_path

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file limits")


def write(target, text, folder):
    with atomic_path(target, folder=folder) as draft:
        (draft / "part" if folder else draft).write_text(text)


def killed(target, folder, at):
    code = f"""
import os, pathlib, sys
from spacy_wsd.formats.atomic import atomic_path
die = lambda *_: os.kill(os.getpid(), 9)
pathlib.Path.replace = die
with atomic_path(sys.argv[1], folder={folder}):
    {"die()" if at == "writing" else "pass"}
"""
    assert subprocess.run([sys.executable, "-c", code, target]).returncode == -9


@pytest.mark.parametrize("folder", [False, True])
@pytest.mark.parametrize("at", ["writing", "moving"])
def test_the_next_writer_clears_up_after_a_killed_one_and_loses_nothing(tmp_path, folder, at):
    target = tmp_path / "out[1]"
    write(target, "old", folder)
    killed(target, folder, at)
    assert list(tmp_path.glob(".unfinished-*"))
    with pytest.raises(ZeroDivisionError), atomic_path(target, folder=folder):
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == [target]
    assert (target / "part" if folder else target).read_text() == "old"


def test_a_living_writers_draft_is_left_alone(tmp_path):
    with atomic_path(tmp_path / "out") as draft:
        draft.write_text("slow")
        write(tmp_path / "out", "quick", folder=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


def test_every_file_is_synced_before_the_old_folder_goes(tmp_path, monkeypatch):
    target, synced = tmp_path / "out", {}
    write(target, "old", folder=True)

    def record(handle):
        synced[os.fstat(handle).st_ino] = (target / "part").read_text()

    monkeypatch.setattr(os, "fsync", record)
    write(target, "new", folder=True)
    assert synced[(target / "part").stat().st_ino] == synced[target.stat().st_ino] == "old"


def test_a_full_disk_is_named_and_the_old_pipeline_stays(demo, tmp_path):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    target = tmp_path / "model"
    target.mkdir()
    command = [sys.executable, "-B", "-m", "spacy_wsd", "train", "--senses", demo / "senses.csv"]
    run = subprocess.run([*command, "-o", target], preexec_fn=fill, capture_output=True, text=True)
    assert f"Error: {target}: File too large. Make room" in run.stderr
    assert list(tmp_path.rglob("*")) == [target]
