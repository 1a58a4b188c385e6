import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from spacy_wsd.errors import InputError
from spacy_wsd.experiments.corpus import Corpus
from spacy_wsd.experiments.metrics import mean_curve
from spacy_wsd.experiments.settings import SETTINGS, setting_names
from spacy_wsd.experiments.simulation import Study, simulate
from spacy_wsd.experiments.store import identify, make_key
from spacy_wsd.experiments.trial import MISSING
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.model.methods import METHODS


def run(corpus, folder, settings, terms=("PT", "RA"), folds=(0,), **options):
    options.setdefault("horizon", 8)
    return simulate(corpus, [Study(settings, terms, folds)], folder, **options)[0]


def stored(folder):
    """A row that is written again gets a new id."""
    with closing(sqlite3.connect(folder / "runs.db")) as db:
        return set(db.execute("SELECT rowid, key, fold, term FROM runs"))


@pytest.fixture(scope="module")
def results(corpus, tmp_path_factory):
    return run(corpus, tmp_path_factory.mktemp("runs"), list(SETTINGS))


def test_every_setting_runs(results):
    assert results.keys() == SETTINGS.keys()
    for name, outcomes in results.items():
        assert len(mean_curve(outcomes)) == 1 + SETTINGS[name].n_answers(8)


@pytest.mark.parametrize("name", ["active", "req-rec", "highlight-1", "answers"])
def test_with_hidden_names_all_is_learnt_from_answers(results, name):
    assert len(set(results[name]["RA"].predicted[0])) == 1
    assert mean_curve(results[name])[-1] > 0.75


def test_seeds_count_as_answers(results):
    assert [len(set(step)) for step in results["random"]["PT"].predicted[:3]] == [1, 1, 2]


@pytest.mark.parametrize("name", ["provide-1", "cue", "rules", "names", "every-label"])
def test_some_settings_need_no_question(results, name):
    assert mean_curve(results[name])[0] > mean_curve(results["majority"])[0] + 0.2


def test_a_wrong_cue_misleads(results):
    assert mean_curve(results["only-cue-wrong"])[0] < mean_curve(results["cue"])[0] - 0.1


@pytest.mark.parametrize("name", ["missing-absent", "missing-unlabelled-answers"])
def test_the_rarest_of_three_senses_is_missing(results, name):
    assert results[name].keys() == {"RA"}
    is_rarest = results["majority"]["RA"].truth == 1  # right atrium, by the alphabet
    assert is_rarest.any()
    assert np.array_equal(results[name]["RA"].truth == MISSING, is_rarest)


def test_resampling_to_95_to_5(corpus, tmp_path):
    outcome = run(corpus, tmp_path, ["skewed-majority"], folds=range(3))["skewed-majority"]["PT"]
    assert np.bincount(outcome.truth).tolist() == [30, 2]


def test_a_curve_goes_on_when_the_pool_is_used_up(corpus, tmp_path):
    for outcomes in run(corpus, tmp_path, ["random", "active"], ["PT"], horizon=45).values():
        assert mean_curve(outcomes)[-5:].tolist() == [1] * 5


def test_two_processes_and_other_company_change_nothing(corpus, results, tmp_path):
    for name, outcomes in run(corpus, tmp_path, ["cue", "highlight-2"], n_process=2).items():
        for term, outcome in outcomes.items():
            assert all(map(np.array_equal, outcome, results[name][term]))


def test_resuming_runs_only_what_is_missing(corpus, tmp_path):
    run(corpus, tmp_path, ["active"], ["PT"])
    first = stored(tmp_path)
    run(corpus, tmp_path, ["active", "random"], folds=[0, 1])
    assert first < stored(tmp_path) and len(stored(tmp_path)) == 8


def test_other_data_options_or_constants_are_not_resumed(corpus, records, tmp_path, monkeypatch):
    relabelled = {**records[0], "spans": [{**records[0]["spans"][0], "label": "right atrium"}]}
    for other in (
        corpus,
        Corpus.read(records, n_folds=4),
        Corpus.read([*records, "One more note."], n_folds=3),
        Corpus.read([relabelled, *records[1:]], n_folds=3),
    ):
        run(other, tmp_path, ["active", "answers"], ["PT"], horizon=1)
    run(corpus, tmp_path, ["active", "answers"], ["PT"], horizon=2)
    for method, recipe in list(METHODS.items()):
        monkeypatch.setitem(METHODS, method, replace(recipe, intercept=0.123))
    run(corpus, tmp_path, ["active", "answers"], ["PT"], horizon=2)
    assert len(stored(tmp_path)) == 12


def test_the_key_follows_the_code_and_not_its_paths(tmp_path):
    package = shutil.copytree(Path(__file__).parents[2] / "spacy_wsd", tmp_path / "spacy_wsd")
    code = """if True:
        from spacy_wsd.experiments import store
        from spacy_wsd.model.methods import METHODS
        print(store.__file__, store.make_key(store.identify(METHODS["informed.v1"])), sep="\\n")
    """

    def key_of_the_copy():
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        file, key = printed.splitlines()
        assert Path(file).is_relative_to(package)
        return key

    key = make_key(identify(METHODS["informed.v1"]))
    moved = (package / "training" / "report.py").rename(package / "text" / "a_report.py")
    assert key_of_the_copy() == key
    moved.write_text("CHANGED = True")
    assert key_of_the_copy() != key


def test_a_newer_or_damaged_file_is_refused(corpus, tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer"):
        run(corpus, tmp_path, ["majority"])
    (tmp_path / "runs.db").write_text("not a database, " * 20)
    with pytest.raises(InputError, match="another folder"):
        run(corpus, tmp_path, ["majority"])


def test_an_unknown_setting_is_refused():
    with pytest.raises(InputError, match="'activ' is unknown"):
        setting_names(["paper", "activ"])


def test_cues_give_a_warm_start_on_msh(corpora, tmp_path):
    terms = ["AA", "Cold", "Milk"]
    files = [corpora / "msh" / "MSHCorpus" / f"{term}_pmids_tagged.arff" for term in terms]
    corpus = Corpus.read(read_notes(files), n_folds=4)
    found = run(corpus, tmp_path, ["active", "provide-1", "cue"], terms, horizon=5)
    active, paper, ours = (mean_curve(outcomes)[1:].mean() for outcomes in found.values())
    assert min(paper, ours) > active + 0.1
