"""The active learner."""

from collections.abc import Collection, Iterable, Mapping, MutableMapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath
from spacy_wsd.pipeline.loading import ensure_component
from spacy_wsd.pipeline.saving import check_destination, save
from spacy_wsd.teaching.asking.asker import Asker
from spacy_wsd.teaching.asking.browsing import Browsing
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.review import Review
from spacy_wsd.teaching.asking.scheduling import Schedule
from spacy_wsd.teaching.audit import facts
from spacy_wsd.teaching.audit.audit import Audit
from spacy_wsd.teaching.workspace import exchange, intake, opening
from spacy_wsd.teaching.workspace.actions import Actions
from spacy_wsd.teaching.workspace.base import with_model
from spacy_wsd.teaching.workspace.claims import Claims
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.teaching.workspace.notes import KeptNotes
from spacy_wsd.teaching.workspace.store import MemoryStore
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.fitting import Fitted, Trainer
from spacy_wsd.training.learner import TermLearner
from spacy_wsd.training.report import Report, make_report
from spacy_wsd.training.sample import Sample


class ActiveLearner:
    """Asks an expert about the mentions that teach it most, and learns from each answer.

    It is made of parts, and offers their methods as its own: `Asker` chooses questions, `Actions`
    takes answers and edits, `Browsing` searches and tries cues, and `Exports` gives rows.

    Threads may share one learner, and processes may share one workspace.

    audit (Audit): Measures accuracy on a blind random sample.
    review (Review): Shows many predictions at once, for an expert to check.
    """

    _built: tuple[list, Language] | None = None

    def __init__(
        self,
        nlp: Language,
        records: Iterable[Any],
        path: StrPath | None = None,
        *,
        who: str | None = None,
        resume: bool = False,
    ) -> None:
        """Read notes, and get ready to ask about them.

        nlp (Language): A pipeline whose `informed_wsd` component has senses, or none for the
            glossary's. It is copied.
        records (Iterable[str | dict | Doc]): The notes. Their labels count as answers.
        path (str | Path | None): A new workspace file. Without one, all stays in memory.
        who (str | None): The expert's name, kept with each action. By default, the login name.
        resume (bool): Whether what the component has learnt is the prior.
        """
        self._attach(opening.create(nlp, records, path, who, resume=resume), who)

    @classmethod
    def open(
        cls, path: StrPath, *, who: str | None = None, read_only: bool = False
    ) -> "ActiveLearner":
        """Resume from a workspace file. Neither the notes nor the base pipeline are needed.

        read_only (bool): Read the file once, as it is now. Later answers are not seen.
        """
        learner = cls.__new__(cls)
        learner._attach(opening.reopen(path, read_only=read_only), who)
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
        learner = cls.__new__(cls)
        learner._attach(opening.create(nlp, records, path, who, audits_only=True), who)
        return learner

    @classmethod
    def from_sample(
        cls,
        nlp: Language,
        sample: Sample,
        background: Background,
        trainer: Trainer | None = None,
        *,
        learners: MutableMapping[str, TermLearner] | None = None,
    ) -> "ActiveLearner":
        """Start in memory from notes that were read already. This is cheap, and copies nothing.

        nlp (Language): A pipeline with the component, whose private tokenizer all learners share.
        trainer (Trainer | None): By default, the component's.
        learners (dict | None): Learners that are given one dict prepare each pool only once.
        """
        learner = cls.__new__(cls)
        trainer = trainer or ensure_component(nlp).trainer()
        learner._attach(opening.Opened(nlp, MemoryStore(), trainer), None, learners)
        intake.begin(learner._log, trainer, sample, background)
        return learner

    @property
    def lexicon(self) -> Lexicon:
        """A copy of the present terms, each with its senses and cues."""
        with self._log.reading():
            return self._log.lexicon()

    def term(self, name: str) -> Term:
        """A copy of one term, with its present senses and cues."""
        with self._log.reading():
            return self._log.state(name).term.copy()

    @property
    def method(self) -> str:
        """The name of the method that learns."""
        return self._models.trainer.method.name

    @property
    def audits_only(self) -> bool:
        """Whether this learner audits a saved pipeline, and so cannot be taught."""
        with self._log.reading():
            return self._log.audits_only

    def start_teaching(self) -> None:
        """Go on from auditing a pipeline to teaching, with that pipeline as the prior."""
        if self.audits_only:
            intake.start_teaching(self._log, self._models.trainer)

    def add_notes(self, records: Iterable[Any]) -> bool:
        """Add notes. Answers stay, pools and word vectors refresh, and an audit becomes stale.

        RETURNS (bool): False if nothing was new, as when the same notes are given again.
        """
        notes = opening.checked_notes(self._base, records, audits_only=self.audits_only)
        return intake.add_notes(self._log, self._models.trainer, notes)

    def add_senses(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows of a senses table. New terms are looked for in the notes that were kept."""
        intake.add_rows(self._log, self._models.trainer, rows, ())

    def add_cues(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows of a cue file. A cue that an expert has removed stays removed."""
        intake.add_rows(self._log, self._models.trainer, (), rows)

    def import_answers(
        self, records: Iterable[Any], *, who: str | None = None
    ) -> exchange.Imported:
        """Take the labelled spans of some records as answers. Those that are here already stand."""
        return exchange.import_answers(
            self._log,
            self._models.pipeline,
            opening.checked_notes(self._base, records, audits_only=False),
            who,
        )

    @property
    def nlp(self) -> Language:
        """A pipeline that reflects every answer so far. Later answers leave it as it is."""
        with self._log.reading():
            revisions = [state.revision for state in self._log.states.values()]
            if self._built is None or self._built[0] != revisions:
                self._built = revisions, with_model(self._base, self._models.folded())
            return self._built[1]

    def save(self, path: StrPath, *, keep_cues: Collection[str] = ()) -> dict[str, list[str]]:
        """Save the pipeline as `spacy_wsd.save` does, with `facts` in its meta.

        keep_cues (Collection[str]): Those of `withheld_cues` that are to be saved all the same.
        RETURNS (dict[str, list[str]]): By term, the cues that came from highlights. They are the
            only words of a note that are saved, so show them to the expert.
        """
        check_destination(Path(path))
        with self._log.reading():
            model, known = self._models.folded(keep_cues), self.facts()
        nlp = with_model(self._base, model)
        facts.put_in_meta(nlp.meta, known)
        save(nlp, Path(path))
        cues = {t.name: [str(c) for c in t.cues if c.from_highlight] for t in model.lexicon}
        return {term: listed for term, listed in cues.items() if listed}

    def withheld_cues(self) -> dict[str, list[str]]:
        """By term, the highlights that teach here but may name a patient, and so are not saved."""
        with self._log.reading():
            terms = [state.term for state in self._log.states.values() if state.term.cues]
            cues = {
                t.name: self._models.site.private_cues(t) for t in terms if not self.audits_only
            }
        return {term: list(map(str, withheld)) for term, withheld in cues.items() if withheld}

    def facts(self) -> dict[str, Any]:
        """What the pipeline was made from, and every finished audit. It holds no text of a note."""
        with self._log.reading():
            settings = {"method": self._models.trainer.method.name, "threshold": self._threshold}
            if self.audits_only:
                counts = self._base.meta.get(facts.META_KEY, {}).get("made_from")
                settings["notes_audited"] = self.count_notes()
            else:
                counts = facts.made_from(self._log)
                if self._models.trainer.earlier:
                    settings["goes_on_from"] = f"model {self._base_id()}"
                elif self._models.trainer.uses_glossary:
                    settings["goes_on_from"] = "the built-in glossary, which is model-written"
            return facts.gather(self._model_id(), settings, counts, self.audit.reports())

    def training_report(self, *, keep_cues: Collection[str] = ()) -> Report:
        """What was seen and learnt of each term, as `train` prints it."""
        with self._log.reading():
            store, pools, saved = self._log.store, {}, self._models.saved
            fitted = Fitted.as_saved(saved) if saved else self._models.fitted(keep_cues)
            for name, state in self._log.states.items():
                live = self._models.pool(name)
                labels = state.labels(live.indices)
                pools[name] = replace(store.pool(name), contexts=live.contexts, labels=labels)
            sample = Sample(fitted.model.lexicon, pools, store.notes(), store.n_notes())
            threshold = ensure_component(self._base).threshold
            return make_report(sample, fitted, self._models.pipeline, threshold)

    def close(self) -> None:
        """Let go of the workspace file. Every action was committed when it was made."""
        self._asker.wait()
        with self._log.lock, closing(self._log.store), suppress(InputError):
            self._claims.release()

    def __enter__(self) -> "ActiveLearner":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _model_id(self) -> str:
        """Names the model until it is taught more."""
        log = self._log
        return (
            self._base_id() if log.audits_only else facts.id_of(log.events[0].at, log.last_taught)
        )

    def _base_id(self) -> str:
        known = self._base.meta.get(facts.META_KEY)
        return known["model"] if known else facts.id_of(ensure_component(self._base).to_bytes())

    def _attach(
        self,
        opened: opening.Opened,
        who: str | None,
        learners: MutableMapping[str, TermLearner] | None = None,
    ) -> None:
        base, store, trainer = opened
        self._base = base
        self._log = Log(store, who)
        self._models = Models(self._log, trainer, ensure_component(base).fitted_model, learners)
        self._claims, schedule = Claims(self._log), Schedule(self._models)
        self._threshold = ensure_component(base).threshold
        self.audit = Audit(self._models, self._claims, self._threshold, self._model_id)
        self.review = Review(self._models, schedule, self._claims)

        asker = self._asker = Asker(self._models, schedule, self._claims)
        self.ask, self.warm, self.explain_end = asker.ask, asker.warm, asker.explain_end
        self.question_at, self.question_for = asker.question_at, asker.question_for
        self.fit, self.progress = asker.fit, asker.progress
        self.find_terms, self.count_terms = asker.find_terms, asker.count_terms

        actions = Actions(self._log, trainer.pipeline)
        self.answer, self.skip, self.undo = actions.answer, actions.skip, actions.undo
        self.answers, self.answer_to = actions.answers, actions.answer_to
        self.history, self.standing, self.action = actions.history, actions.standing, actions.action
        self.opinions, self.disputes = actions.opinions, actions.disputes
        self.add_sense, self.rename_sense = actions.add_sense, actions.rename_sense
        self.merge_senses, self.set_kb_id = actions.merge_senses, actions.set_kb_id
        self.add_cue, self.remove_cue = actions.add_cue, actions.remove_cue

        browsing = Browsing(self._models)
        self.search = browsing.search
        self.preview_cue, self.propose_cues = browsing.preview_cue, browsing.propose_cues

        notes = KeptNotes(self._log)
        self.whole_note, self.count_notes = notes.whole_note, notes.count
        self.kept_notes = notes.texts

        exports = exchange.Exports(self._log)
        self.export_answers = exports.export_answers
        self.export_senses, self.export_cues = exports.export_senses, exports.export_cues
