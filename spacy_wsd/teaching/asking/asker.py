"""The next question, and any other that is wanted."""

import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking import scheduling
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.scheduling import Progress, Schedule
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.claims import Claimed, Claims
from spacy_wsd.training.learner import Fit


class Asker:
    """Chooses questions, and tells how far each term has come."""

    def __init__(self, models: Models, schedule: Schedule, claims: Claims) -> None:
        self._schedule, self._claims = schedule, claims
        self._models, self._log = models, models.log
        self._asked: dict[int, str] = {}  # the term of each key, in the order of asking
        self._warming: threading.Thread | None = None

    def ask(
        self, term: str | None = None, *, exclude: Collection[int] = (), who: str | None = None
    ) -> Question | None:
        """The next question. Until something changes, asking again gives the same one.

        term (str | None): The term to ask about. By default, the one where an answer is likely to
            remove the most errors, for five questions in a row.
        exclude (Collection[int]): The keys of questions that are out and not yet answered.
        who (str | None): The expert. No mention is given that another one is looking at.
        RETURNS (Question | None): None when the pool is used up; `explain_end` tells why.
        """
        self._log.check_teachable()
        keys, own = set(map(int, exclude)), Claimed()

        def choose(others: Claimed) -> list[Question]:
            own.update(
                self._unanswered(
                    {k: t for k, t in self._asked.items() if k in keys} if keys else {}
                )
            )
            others = self._unanswered(others)
            turns = self._schedule.turns(who or self._log.who, list(own.values()), others)
            for name in [term] if term else turns:
                pool = self._models.ready_pool(name)
                if question := pool.choose(self._log.state(name), keys | others.keys()):
                    self._asked.pop(question.key, None)
                    self._asked[question.key] = name
                    return [question]
            return []

        return next(iter(self._claims.claim(who, choose, own)), None)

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

    def fit(self, term: str) -> Fit:
        """A term's present model. It is fitted when wanted, and kept until the term changes."""
        with self._log.reading():
            return self._models.fit(term)

    def progress(self, terms: Iterable[str] | None = None) -> dict[str, Progress]:
        """How far some terms have come, by default all, and whether each is settled."""
        with self._log.reading():
            terms = self._log.states if terms is None else terms
            return {term: scheduling.progress(self._models, term) for term in terms}

    def find_terms(self, query: str = "", *, limit: int | None = None) -> list[Progress]:
        """The terms that the notes hold, those with the most expected errors first.

        query (str): Part of a term, or of the name of one of its senses.
        """
        with self._log.reading():
            return self._schedule.listed(query, limit)

    def count_terms(self) -> tuple[int, int]:
        """How many terms the notes hold, and how many ambiguous ones are not yet done."""
        with self._log.reading():
            return self._schedule.counts()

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
                return Question(term, state.asked()[number], reason="audit")
            pool = self._models.pool(term)
            if number in pool.indices:
                return pool.question(pool.indices[number])
            if number in state.asked():
                return Question(term, state.asked()[number])
            contexts = (e.data["context"] for e in self._log.by_term[term] if "context" in e.data)
            return next((Question(term, c) for c in contexts if c.key == number), None)

    def wait(self) -> None:
        """Return once no term is being prepared."""
        if self._warming:
            self._warming.join()

    def _unanswered(self, asked: Claimed) -> Claimed:
        return {key: t for key, t in asked.items() if key not in self._log.state(t).taught}

    def _warm(self, term: str | None) -> None:
        # Whatever is wrong is reported when the term is asked about.
        with suppress(InputError):
            with self._log.reading():
                terms = [term] if term else islice(self._schedule.terms({}), 2)
                # One at a time, or the second would slow the first card down.
                waiting = [name for name in terms if not self._models.is_ready(name)]
            if waiting:
                self._models.warm(waiting[0])
