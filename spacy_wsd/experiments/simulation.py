"""Running settings over folds and terms, in parallel, from where a stopped run left off."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from spacy_wsd.experiments.corpus import Corpus, Mentions
from spacy_wsd.experiments.metrics import Results
from spacy_wsd.experiments.settings import SETTINGS, Setting
from spacy_wsd.experiments.store import Outcome, Store, identify, make_key, open_store
from spacy_wsd.experiments.trial import MISSING, Trial, arrange, threshold_of
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.model.methods import METHODS, get_method
from spacy_wsd.text.terms import Term
from spacy_wsd.training.background import Background, learn_background
from spacy_wsd.training.sample import Sample


class Study(NamedTuple):
    """Some settings, by name, each to be run on these terms and folds."""

    settings: Sequence[str]
    terms: Sequence[str]
    folds: Sequence[int]


class _Task(NamedTuple):
    fold: int
    term: Term
    pool: Mentions
    test: Mentions
    settings: dict[str, Setting]  # by key


def simulate(
    corpus: Corpus, studies: Sequence[Study], folder: Path, *, horizon: int = 50, n_process: int = 1
) -> list[Results]:
    """Run whatever the folder does not hold yet. Studies share all the work that they can.

    horizon (int): The number of answers at which a learning curve ends.
    RETURNS (list[dict]): For each study, each term's outcome by the name of the setting.
    """
    joblib = import_extra("joblib", "simulate")
    keys = {name: _key(corpus, SETTINGS[name], horizon) for s in studies for name in s.settings}
    with open_store(folder) as store:
        plan = _plan(corpus, studies, keys, store)
        total = sum(_cost(task, horizon) for tasks in plan.values() for task in tasks)
        with (
            threadpool_limits(1),
            joblib.parallel_config("loky", inner_max_num_threads=1),
            joblib.Parallel(n_process, return_as="generator_unordered", batch_size=1) as parallel,
            tqdm(total=total, desc="Simulating", unit=" fits", disable=None, leave=False) as bar,
        ):
            # One fold at a time for each process, so that no background is learnt twice.
            folds = sorted(plan)
            for start in range(0, len(folds), n_process):
                tasks = [task for fold in folds[start : start + n_process] for task in plan[fold]]
                for task, outcomes in _run_all(corpus, tasks, horizon, parallel, joblib.delayed):
                    store.add(task.fold, task.term.name, outcomes)
                    bar.update(_cost(task, horizon))
        return [
            {
                name: outcomes
                for name in study.settings
                if (outcomes := store.load(keys[name], study.folds, study.terms))
            }
            for study in studies
        ]


def _key(corpus: Corpus, setting: Setting, horizon: int) -> str:
    method = identify(setting.changed_method), threshold_of(setting)
    return make_key(corpus.digest, setting, setting.n_answers(horizon), method)


def _cost(task: _Task, horizon: int) -> int:
    return sum(1 + setting.n_answers(horizon) for setting in task.settings.values())


def _plan(
    corpus: Corpus, studies: Sequence[Study], keys: Mapping[str, str], store: Store
) -> dict[int, list[_Task]]:
    """The work that is left, by fold, with the settings that have the same pool together."""
    groups: dict[tuple[int, str, object], dict[str, Setting]] = defaultdict(dict)
    for study in studies:
        for name in study.settings:
            setting, done = SETTINGS[name], store.done(keys[name])
            for fold, term in ((f, t) for f in study.folds for t in study.terms):
                if (fold, term) not in done:
                    kind = setting.is_skewed, setting.missing_sense
                    groups[fold, term, kind][keys[name]] = setting
    plan = defaultdict(list)
    for (fold, name, _), settings in groups.items():
        setting = next(iter(settings.values()))
        if arranged := arrange(corpus.terms[name], corpus.mentions[name], setting):
            pool, test = corpus.split(arranged[1], fold)
            if setting.missing_sense == "absent":
                pool = pool.where(pool.senses != MISSING)
            if pool.contexts and test.contexts:
                plan[fold].append(_Task(fold, arranged[0], pool, test, settings))
    return plan


def _run_all(
    corpus: Corpus, tasks: Sequence[_Task], horizon: int, parallel: Any, delayed: Any
) -> Iterator[tuple[_Task, dict[str, Outcome]]]:
    """Learn the backgrounds that some tasks need, hand them over as files, and run the tasks."""
    needs = sorted({(s.method, task.fold) for task in tasks for s in task.settings.values()})
    with TemporaryDirectory(prefix="spacy-wsd-") as scratch:
        learning = (
            delayed(_save_background)(corpus.training_sample(fold), method, scratch, fold)
            for method, fold in needs
        )
        list(parallel(learning))
        running = (delayed(_run)(i, task, scratch, horizon) for i, task in enumerate(tasks))
        for i, outcomes in parallel(running):
            yield tasks[i], outcomes


def _save_background(sample: Sample, method: str, scratch: str, fold: int) -> None:
    background = learn_background(sample, get_method(method))
    Path(scratch, f"{method}-{fold}").write_bytes(background.to_bytes())


@lru_cache(maxsize=len(METHODS))
def _load_background(method: str, scratch: str, fold: int) -> Background:
    return Background.from_bytes(Path(scratch, f"{method}-{fold}").read_bytes())


def _run(i: int, task: _Task, scratch: str, horizon: int) -> tuple[int, dict[str, Outcome]]:
    methods = {setting.method for setting in task.settings.values()}
    backgrounds = {method: _load_background(method, scratch, task.fold) for method in methods}
    trial = Trial(task.term, task.pool, task.test)
    return i, {key: trial.run(s, backgrounds, horizon) for key, s in task.settings.items()}
