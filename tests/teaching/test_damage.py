"""A workspace with damaged bytes."""

import random
import sqlite3
from contextlib import closing

import pytest
import srsly

from spacy_wsd import ActiveLearner, InputError
from spacy_wsd.teaching.workspace.exchange import Exports
from spacy_wsd.teaching.workspace.rescue import read_log


@pytest.fixture(scope="module")
def sound(clinic, base, tmp_path_factory):
    """A workspace's bytes, and its answers."""
    path = tmp_path_factory.mktemp("sound") / "ra.db"
    with ActiveLearner(base, clinic.notes(40), path) as learner:
        clinic.teach(learner, 20)
        answers = learner.export_answers()
    return path.read_bytes(), answers


@pytest.fixture
def damage(sound, path):
    def damage(statement):
        path.write_bytes(sound[0])
        with closing(sqlite3.connect(path)) as db, db:
            assert db.execute(statement).rowcount

    return damage


@pytest.fixture
def export(spacy_wsd_command, path):
    def export():
        spacy_wsd_command("export", path, "--answers", path.with_name("answers.jsonl"))

    return export


def exported(path):
    return list(srsly.read_jsonl(path.with_name("answers.jsonl")))


def use(path):
    with ActiveLearner.open(path) as learner:
        learner.ask()
        learner.training_report()


@pytest.mark.parametrize(
    ("blob", "part"),
    [
        ("pipeline", "base pipeline"),
        ("background", "word vectors"),
        ("pool RA", "pool of 'RA'"),
        ("notes", "sample of the notes"),
    ],
)
def test_the_damaged_part_is_named_and_the_answers_are_rescued(
    sound, damage, export, path, blob, part
):
    middle = "length(data) / 2"
    spoilt = f"CAST(substr(data, 1, {middle}) || zeroblob(99) || substr(data, {middle}) AS BLOB)"
    damage(f"UPDATE blobs SET data = {spoilt} WHERE name = '{blob}'")
    with pytest.raises(InputError, match=f"{part} cannot be read.*export"):
        use(path)
    export()
    assert exported(path) == sound[1]


@pytest.mark.parametrize(
    "change",
    [
        "data = 'x' || data",
        "data = '{}'",
        "data = CAST(x'ff' AS TEXT) || data",
        "kind = 'x'",
        "at = 1e300",
    ],
)
def test_one_damaged_answer_costs_no_other(sound, damage, export, path, change):
    damage(f"UPDATE events SET {change} WHERE number = 7")
    with pytest.raises(InputError, match="damaged") as error:
        use(path)
    assert " on day " not in str(error.value)
    with pytest.raises(SystemExit, match="at least 1 of its actions"):
        export()
    assert exported(path) == sound[1][:4] + sound[1][5:]


def test_a_damaged_summary_or_claim_is_made_again(damage, path):
    damage("REPLACE INTO summaries VALUES ('RA', '[1]')")
    use(path)
    damage("REPLACE INTO blobs VALUES ('claims', 0, x'ff')")
    use(path)


def test_answers_outlast_the_files_first_page(sound, export, path):
    path.write_bytes(bytes(4096) + sound[0][4096:])
    with pytest.raises(InputError, match="damaged"):
        use(path)
    export()
    assert exported(path) == sound[1]


def test_no_damage_gives_a_traceback_and_a_cut_file_gives_its_first_answers(
    sound, base, path, monkeypatch
):
    monkeypatch.setattr("spacy.load", lambda folder: base)  # to be quick
    data, answers = sound
    rng, n_rescued = random.Random(0), []
    places = [rng.randrange(len(data)) for _ in range(25)]
    places += [rng.randrange(20_000) for _ in range(15)]
    spoilt = [data[:at] + rng.randbytes(40) + data[at + 40 :] for at in places]
    for content in [*spoilt, data[:-4096]]:
        path.write_bytes(content)
        for job in (
            use,
            lambda path: n_rescued.append(len(Exports(read_log(path)[0]).export_answers())),
        ):
            try:
                job(path)
            except InputError as error:
                assert "damaged" in str(error)
    assert n_rescued.count(len(answers)) > 25 and 0 < n_rescued[-1] <= len(answers)
