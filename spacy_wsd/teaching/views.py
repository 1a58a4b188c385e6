"""What a front end can look at, without changing anything."""

from dataclasses import replace
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.teaching import exchange
from spacy_wsd.teaching.actions import Action, Actions
from spacy_wsd.teaching.asking import browsing, scheduling
from spacy_wsd.teaching.asking.browsing import CuePreview, Hit
from spacy_wsd.teaching.asking.scheduling import Progress
from spacy_wsd.teaching.questions import Question
from spacy_wsd.text.records import CueRow, Pattern, SenseRow
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.training.learner import Fit


class Views(Actions):
    """The part of the active learner that shows what it knows."""

    @property
    def lexicon(self) -> Lexicon:
        """A copy of the present terms, each with its senses and cues."""
        with self._log.reading():
            return self._log.lexicon()

    @property
    def audits_only(self) -> bool:
        """Whether this learner audits a saved pipeline, and so cannot be taught."""
        return self._models.saved is not None

    def fit(self, term: str) -> Fit:
        """A term's present model. It is fitted when wanted, and kept until the term changes."""
        with self._log.reading():
            return self._models.fit(term)

    def progress(self) -> dict[str, Progress]:
        """How far each term has come, and whether it is settled."""
        with self._log.reading():
            return {term: scheduling.progress(self._models, term) for term in self._log.states}

    def explain_end(self, term: str | None = None) -> str:
        """Say why `ask` gave None, and what to do about it."""
        with self._log.reading():
            return scheduling.explain_end(self._models, [term] if term else list(self._log.states))

    def question_at(self, term: str, index: int) -> Question:
        """Any mention of a term's pool, by its index."""
        with self._log.reading():
            pool = self._models.pool(term)
            if not 0 <= index < len(pool.contexts):
                raise InputError(f"{term!r} has {len(pool.contexts)} mentions, and no {index}.")
            return pool.question(int(index))

    def question_for(self, term: str, key: int | str) -> Question | None:
        """The mention that has this key, if it is in the pool or an audit, or was ever answered."""
        number = int(key) if str(key).isdecimal() and len(str(key)) < 20 else -1
        with self._log.reading():
            state = self._log.state(term)
            if number in state.held_out:
                held = (Question(term, c, reason="audit") for c in state.asked() if c.key == number)
                return next(held, None)
            pool = self._models.pool(term)
            if number in pool.indices:
                return pool.question(pool.indices[number])
            contexts = (e.data["context"] for e in self._log.by_term[term] if "context" in e.data)
            return next((Question(term, c) for c in contexts if c.key == number), None)

    def answers(self, term: str) -> list[Action]:
        """The answers and skips that stand, the latest first, with their senses' present names."""
        with self._log.reading():
            state = self._log.state(term)
            standing = [*state.answers.values(), *state.skipped.values()]
        standing.sort(key=lambda answer: -answer.event.number)
        return [replace(Action.of(answer.event), sense=answer.sense) for answer in standing]

    def answer_to(self, question: Question) -> Action | None:
        """The answer or skip that stands for a mention, with its sense's present name."""
        with self._log.reading():
            state, key = self._log.state(question.term), question.key
            found = state.audited.get(key) or state.answers.get(key) or state.skipped.get(key)
        return replace(Action.of(found.event), sense=found.sense) if found else None

    def search(self, term: str, keyword: str, *, limit: int = 20) -> list[Hit]:
        """Find mentions by a word or phrase of their context, the nearest first."""
        with self._log.reading():
            return browsing.search(self._models.pool(term), self._log.state(term), keyword, limit)

    def preview_cue(self, term: str, sense: str, pattern: Pattern) -> CuePreview:
        """Tell how often a cue would fire, with a few hits and any conflict with the answers."""
        with self._log.reading():
            state = self._log.state(term)
            cue = self._checked_cue(state, sense, pattern)
            return browsing.preview(self._models.ready_pool(term), state, cue)

    def propose_cues(self, term: str, *, limit: int = 5) -> list[CuePreview]:
        """Propose words as cues. Accept one with `add_cue`, or reject it with `remove_cue`."""
        stop_words = self._models.pipeline.nlp.Defaults.stop_words
        with self._log.reading():
            pool, state = self._models.ready_pool(term), self._log.state(term)
            return browsing.propose(pool, state, stop_words, limit)

    def export_answers(self) -> list[dict[str, Any]]:
        """A record for each answer, the audit's included. Its text is the mention's context."""
        with self._log.reading():
            return [
                r for state in self._log.states.values() for r in exchange.answer_records(state)
            ]

    def export_senses(self) -> list[SenseRow]:
        """The rows of the senses table, without cues."""
        with self._log.reading():
            return [r for state in self._log.states.values() for r in exchange.sense_rows(state)]

    def export_cues(self) -> list[CueRow]:
        """The cues, less those that the highlights in `export_answers` bring."""
        with self._log.reading():
            return [r for state in self._log.states.values() for r in exchange.cue_rows(state)]
