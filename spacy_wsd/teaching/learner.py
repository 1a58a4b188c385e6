"""The active learner."""

import copy
from collections.abc import Collection, Iterable, MutableMapping
from os import PathLike
from typing import Any

from spacy.language import Language

from spacy_wsd.errors import InputError
from spacy_wsd.factory import FACTORY
from spacy_wsd.formats.records import as_records
from spacy_wsd.loading import find_component
from spacy_wsd.model.recipe import Recipe
from spacy_wsd.teaching.log import Log
from spacy_wsd.teaching.models import Models
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.store import MemoryStore
from spacy_wsd.text.patterns import check_pattern, highlight_pattern
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Pattern
from spacy_wsd.training.background import Background, learn_background
from spacy_wsd.training.learner import Fit, TermLearner
from spacy_wsd.training.sample import Sample, read_sample


class ActiveLearner:
    """Asks an expert about the mentions that teach it most, and learns from each answer."""

    def __init__(
        self, nlp: Language, records: Iterable[Any], path: str | PathLike | None = None
    ) -> None:
        nlp = copy.deepcopy(nlp)
        wsd: Any = find_component(nlp) or nlp.add_pipe(FACTORY)
        sample = read_sample(as_records(records), wsd.lexicon, wsd.private_pipeline)
        self._start(nlp, sample, learn_background(sample, wsd.recipe), None, None)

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
        """Start in memory from notes that were read already. Labels count as answers.

        nlp (Language): Give it the component, so that all learners share one private tokenizer.
        learners (dict | None): Learners that are given one dict prepare each pool only once.
        """
        learner = cls.__new__(cls)
        learner._start(nlp, sample, background, recipe, learners)
        return learner

    def _start(
        self, nlp: Language, sample: Sample, background: Background, recipe: Any, learners: Any
    ) -> None:
        wsd = find_component(nlp)
        self._base = nlp
        self._log = Log(MemoryStore())
        pipeline = wsd.private_pipeline if wsd else PrivatePipeline(nlp)
        recipe = recipe or (wsd.recipe if wsd else Recipe())
        self._models = Models(self._log, recipe, pipeline, learners)
        with self._log.writing(is_given=True) as writer:
            self._log.store.put_sample(sample, background)
            for term in sample.lexicon:
                writer.add(term.name, "listing", term=term.copy())
                if pool := sample.pools.get(term.name):
                    writer.add(term.name, "notes", n_mentions=pool.n_mentions)
                    for i, sense in pool.labels.items():
                        data = {"context": pool.contexts[i], "highlights": [], "patterns": []}
                        writer.add(term.name, "answer", sense=sense, **data)

    def ask(self, term: str | None = None, *, exclude: Collection[int] = ()) -> Question | None:
        """The next question, or None when the pool is used up."""
        with self._log.reading():
            for name in [term] if term else self._log.states:
                if question := self._models.ready_pool(name).choose(self._log.state(name), exclude):
                    return question
        return None

    def question_at(self, term: str, index: int) -> Question:
        """Any mention of a term's pool."""
        with self._log.reading():
            return self._models.pool(term).question(index)

    def answer(
        self, question: Question, sense: str, highlights: Iterable[tuple[int, int]] = ()
    ) -> None:
        """Label a mention. Highlights are offsets into `question.text`."""
        with self._log.writing() as writer:
            term = self._log.state(question.term).term.copy()
            spans = [[int(start), int(end)] for start, end in highlights]
            if not all(0 <= start < end <= len(question.text) for start, end in spans):
                raise InputError("A highlight lies outside the question's text.")
            texts = [question.text[start:end] for start, end in spans]
            docs = self._models.pipeline.pipe(texts) if texts else ()
            writer.add(
                term.name,
                "answer",
                context=question.context,
                sense=term.sense_of(sense, "The answer").name,
                highlights=spans,
                patterns=[highlight_pattern(doc) for doc in docs],
            )

    def skip(self, question: Question) -> None:
        """Say that the sense cannot be told."""
        with self._log.writing() as writer:
            writer.add(question.term, "skip", context=question.context)

    def undo(self) -> None:
        """Take back the last action."""
        with self._log.writing() as writer:
            if event := next(self._log.actions(), None):
                writer.add(event.term, "undo", target=event.number)

    def add_cue(self, term: str, sense: str, pattern: Pattern) -> None:
        """Add a phrase or Matcher pattern that points to a sense."""
        with self._log.writing() as writer:
            if not isinstance(pattern, str):
                check_pattern(pattern, self._models.pipeline.assigned, "The cue")
            name = self._log.state(term).term.copy().sense_of(sense, "The cue").name
            writer.add(term, "add_cue", sense=name, pattern=pattern)

    def fit(self, term: str) -> Fit:
        """The term's present model."""
        with self._log.reading():
            return self._models.fit(term)

    @property
    def nlp(self) -> Language:
        """A pipeline that reflects every answer so far."""
        with self._log.reading():
            nlp = copy.deepcopy(self._base)
            wsd: Any = find_component(nlp) or nlp.add_pipe(FACTORY)
            model = self._models.folded()
            wsd.lexicon = model.lexicon.copy()
            wsd.set_model(model)
            return nlp
