"""The active learner."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath
from spacy_wsd.formats.records import as_records
from spacy_wsd.model.recipe import Recipe
from spacy_wsd.pipeline.loading import ensure_component, find_component
from spacy_wsd.pipeline.saving import check_destination, save
from spacy_wsd.teaching import exchange, intake
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.scheduling import ranked_terms
from spacy_wsd.teaching.audit.audit import Audit
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.views import Views
from spacy_wsd.teaching.workspace.base import copy_with_component, get_base, put_base, with_model
from spacy_wsd.teaching.workspace.file import Workspace, check_new
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.teaching.workspace.store import MemoryStore, Store
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Record
from spacy_wsd.training.background import Background, learn_background
from spacy_wsd.training.learner import TermLearner
from spacy_wsd.training.report import Report, make_report
from spacy_wsd.training.sample import Sample, read_sample

_Reader = Callable[[Language], tuple[Sample, Background | None]]


class ActiveLearner(Views):
    """Asks an expert about the mentions that teach it most, and learns from each answer.

    Threads may share one learner, and processes may share one workspace.

    audit (Audit): Measures accuracy on a blind random sample.
    """

    _built: tuple[list, Language] | None = None
    _warming: threading.Thread | None = None

    def __init__(
        self,
        nlp: Language,
        records: Iterable[Any],
        path: StrPath | None = None,
        *,
        who: str | None = None,
    ) -> None:
        """Read notes, and get ready to ask about them.

        nlp (Language): A pipeline whose `informed_wsd` component has senses. It is copied.
        records (Iterable[str | dict | Doc]): The notes. Their labels count as answers.
        path (str | Path | None): A new workspace file. Without one, all stays in memory.
        who (str | None): The expert's name, kept with each action. By default, the login name.
        """

        def read(base: Language) -> tuple[Sample, Background]:
            wsd = ensure_component(base)
            sample = read_sample(as_records(records), wsd.lexicon, wsd.private_pipeline)
            return sample, learn_background(sample, wsd.recipe)

        self._create(copy_with_component(nlp), read, path, who)

    @classmethod
    def open(cls, path: StrPath, *, who: str | None = None) -> "ActiveLearner":
        """Resume from a workspace file. Neither the notes nor the base pipeline are needed."""
        learner, workspace = cls.__new__(cls), Workspace.open(Path(path))
        learner._attach(get_base(workspace), workspace, who, bool(workspace.get("audits only")))
        return learner

    @classmethod
    def for_audit(
        cls,
        nlp: Language,
        records: Iterable[Any],
        path: StrPath | None = None,
        *,
        who: str | None = None,
    ) -> "ActiveLearner":
        """Get ready to audit a trained pipeline, just as it is, on other notes.

        The arguments are those of the constructor. Labels in the notes are ignored.
        """

        def read(base: Language) -> tuple[Sample, None]:
            wsd = ensure_component(base)
            notes = map(_without_labels, as_records(records))
            sample = read_sample(notes, wsd.fitted_model().lexicon, wsd.private_pipeline)
            return replace(sample, notes=[]), None

        learner = cls.__new__(cls)
        learner._create(copy_with_component(nlp), read, path, who)
        return learner

    @classmethod
    def from_sample(
        cls,
        nlp: Language,
        sample: Sample,
        background: Background,
        recipe: Recipe | None = None,
        *,
        learners: MutableMapping[str, TermLearner] | None = None,
    ) -> "ActiveLearner":
        """Start in memory from notes that were read already. This is cheap, and copies nothing.

        nlp (Language): If it has the component, all learners share its private tokenizer.
        recipe (Recipe | None): By default, that of the component's method.
        learners (dict | None): Learners that are given one dict prepare each pool only once.
        """
        learner = cls.__new__(cls)
        learner._attach(nlp, MemoryStore(), None, False, recipe, learners)
        intake.begin(learner._log, sample, background)
        return learner

    def ask(self, term: str | None = None, *, exclude: Collection[int] = ()) -> Question | None:
        """The next question. Until something changes, asking again gives the same one.

        term (str | None): The term to ask about. By default, the one where an answer is likely to
            remove the most errors, for five questions in a row.
        exclude (Collection[int]): The keys of questions that are out and not yet answered.
        RETURNS (Question | None): None when the pool is used up; `explain_end` tells why.
        """
        self._check_teachable()
        keys = set(map(int, exclude))
        with self._log.reading():
            terms = [term] if term else ranked_terms(self._models, self._pending_terms(keys))
            for name in terms:
                if question := self._models.ready_pool(name).choose(self._log.state(name), keys):
                    self._asked.pop(question.key, None)
                    self._asked[question.key] = name
                    return question
        return None

    def warm(self, term: str | None = None) -> threading.Thread:
        """Prepare a term in the background. Call it while the expert reads a question.

        term (str | None): By default, the term that `ask` will turn to next.
        RETURNS (Thread): The thread that does so, which need not be waited for.
        """
        with self._log.lock:
            if self._warming is None or not self._warming.is_alive():
                self._warming = threading.Thread(target=self._warm, args=[term], daemon=True)
                self._warming.start()
            return self._warming

    def add_notes(self, records: Iterable[Any]) -> bool:
        """Add notes. Answers stay, pools and word vectors refresh, and an audit becomes stale.

        RETURNS (bool): False if nothing was new, as when the same notes are given again.
        """
        self._check_teachable()
        return intake.add_notes(self._models, as_records(records))

    def add_senses(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows of a senses table. New terms are looked for in the notes that were kept."""
        self._check_teachable()
        intake.add_rows(self._models, rows, ())

    def add_cues(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows of a cue file. A cue that an expert has removed stays removed."""
        self._check_teachable()
        intake.add_rows(self._models, (), rows)

    def import_answers(
        self, records: Iterable[Any], *, who: str | None = None
    ) -> exchange.Imported:
        """Take the labelled spans of some records as answers. Those that are here already stand."""
        self._check_teachable()
        return exchange.import_answers(self._models, as_records(records), who)

    @property
    def nlp(self) -> Language:
        """A pipeline that reflects every answer so far. Later answers leave it as it is."""
        with self._log.reading():
            revisions = [state.revision for state in self._log.states.values()]
            if self._built is None or self._built[0] != revisions:
                self._built = revisions, with_model(self._base, self._models.folded())
            return self._built[1]

    def save(self, path: StrPath) -> dict[str, list[str]]:
        """Save the pipeline as `spacy_wsd.save` does.

        RETURNS (dict[str, list[str]]): By term, the cues that came from highlights. They are the
            only words of a note that are saved, so show them to the expert.
        """
        check_destination(Path(path))
        with self._log.reading():
            model = self._models.folded()
        save(with_model(self._base, model), Path(path))
        cues = {t.name: [str(c) for c in t.cues if c.from_highlight] for t in model.lexicon}
        return {term: listed for term, listed in cues.items() if listed}

    def training_report(self) -> Report:
        """What was seen and learnt of each term, as `train` prints it."""
        with self._log.reading():
            store, model, pools = self._log.store, self._models.folded(), {}
            for name, state in self._log.states.items():
                live = self._models.pool(name)
                labels = state.labels(live.indices)
                pools[name] = replace(store.pool(name), contexts=live.contexts, labels=labels)
            sample = Sample(model.lexicon, pools, store.notes(), store.n_notes())
            threshold = ensure_component(self.nlp).threshold
            return make_report(sample, model, self._models.pipeline, threshold)

    def close(self) -> None:
        """Let go of the workspace file. Every action was committed when it was made."""
        if self._warming:
            self._warming.join()
        with self._log.lock:
            self._log.store.close()

    def __enter__(self) -> "ActiveLearner":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _create(self, base: Language, read: _Reader, path: StrPath | None, who: str | None) -> None:
        store: Store = MemoryStore()
        if path is None:
            sample, background = read(base)
            intake.begin(Log(store, who), sample, background)
        else:
            check_new(Path(path))
            with Workspace.creating(Path(path)) as draft:
                put_base(draft, base)
                # If the pipeline will not open again, that shows now, before any answer is given.
                base = get_base(draft)
                sample, background = read(base)
                draft.put("audits only", b"" if background else b"yes")
                intake.begin(Log(draft, who), sample, background)
            store = Workspace.open(Path(path))
        self._attach(base, store, who, background is None)

    def _attach(
        self,
        base: Language,
        store: Store,
        who: str | None,
        audits_only: bool,
        recipe: Recipe | None = None,
        learners: MutableMapping[str, TermLearner] | None = None,
    ) -> None:
        wsd = find_component(base)
        pipeline = wsd.private_pipeline if wsd else PrivatePipeline(base)
        recipe = recipe or (wsd.recipe if wsd else Recipe())
        saved = wsd.fitted_model() if wsd and audits_only else None
        self._base = base
        self._log = Log(store, who)
        self._models = Models(self._log, recipe, pipeline, saved, learners)
        self.audit = Audit(self._models)
        self._asked: dict[int, str] = {}  # the term of each key, in the order of asking

    def _pending_terms(self, keys: set[int]) -> list[str]:
        asked = ((key, self._log.states[term]) for key, term in self._asked.items() if key in keys)
        return [s.term.name for key, s in asked if key not in s.answers and key not in s.skipped]

    def _warm(self, term: str | None) -> None:
        # Whatever is wrong is reported when the term is asked about.
        with suppress(InputError):
            with self._log.reading():
                terms = [term] if term else ranked_terms(self._models)
                summaries = ((name, self._log.store.summary(name)) for name in terms)
                terms = [name for name, known in summaries if term or not known or known.n_open]
                # One at a time, or the second would slow the first card down.
                waiting = [name for name in terms[:2] if not self._models.is_ready(name)]
            if waiting:
                self._models.warm(waiting[0])


def _without_labels(record: Record) -> Record:
    for span in record.get("spans", []):
        span.pop("label", None)
    return record
