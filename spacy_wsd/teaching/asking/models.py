"""The model of each term, made when it is needed and kept while it is in use."""

from collections.abc import MutableMapping, Sequence
from itertools import islice

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.model.recipe import Recipe
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Table
from spacy_wsd.teaching.asking.pools import LivePool
from spacy_wsd.teaching.workspace.log import AUDITS_ONLY, Log
from spacy_wsd.teaching.workspace.state import Revision
from spacy_wsd.teaching.workspace.store import FitSummary
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.training.background import Background
from spacy_wsd.training.learner import Fit, TermLearner

#: `FitSummary.change` looks back over this many answers.
RECENT_ANSWERS = 5

#: The most mentions, over all terms, whose features stay in memory.
_MOST_LIVE_MENTIONS = 40_000


class Models:
    """Fits terms lazily. Callers hold the log's lock, except for `warm`.

    saved: The model of a saved pipeline. If it is given, nothing is ever fitted.
    shared: Term learners by term, to be used if they have the same mentions, and added to.
    """

    def __init__(
        self,
        log: Log,
        recipe: Recipe,
        pipeline: PrivatePipeline,
        saved: FoldedModel | None = None,
        shared: MutableMapping[str, TermLearner] | None = None,
    ) -> None:
        self.log = log
        self.recipe = recipe
        self.pipeline = pipeline
        self.saved = saved
        self._shared = shared
        self._pools: dict[str, LivePool] = {}  # the least recently used first
        self._tables: dict[str, tuple[Revision, Table]] = {}

    @property
    def background(self) -> Background:
        if (background := self.log.store.background()) is None:
            raise InputError(AUDITS_ONLY)
        return background

    def pool(self, term: str) -> LivePool:
        """A term's present pool, whose learner may not be made yet."""
        state = self.log.state(term)
        pool = self._pools.pop(term, None)
        if pool is None or not pool.suits(state):
            pool = LivePool(self.log.store.pool(term).contexts, state)
            sizes = [len(each.contexts) for each in self._pools.values()]
            while len(sizes) > 1 and sum(sizes) + len(pool.contexts) > _MOST_LIVE_MENTIONS:
                del self._pools[next(iter(self._pools))], sizes[0]
        self._pools[term] = pool
        return pool

    def ready_pool(self, term: str) -> LivePool:
        """A term's present pool, with its learner."""
        pool = self.pool(term)
        pool.prepare(lambda: self._learner_for(pool))
        return pool

    def is_ready(self, term: str) -> bool:
        pool = self._pools.get(term)
        return pool is not None and pool.learner is not None and pool.suits(self.log.state(term))

    def warm(self, term: str) -> None:
        """Make a term ready, without holding up other threads for the slow part."""
        with self.log.reading():
            pool, background = self.pool(term), self.background
        pool.prepare(lambda: self.new_learner(pool.contexts, background))
        with self.log.reading():
            self.summary(term)

    def fit(self, term: str) -> Fit:
        return self.ready_pool(term).fit(self.log.state(term))

    def summary(self, term: str) -> FitSummary:
        """The summary of a term's present model, which is fitted only if none is stored."""
        state, summary = self.log.state(term), self.log.store.summary(term)
        if summary is None or summary.revision != state.revision:
            pool = self.ready_pool(term)
            doubts = 1 - pool.fit(state).probabilities.max(axis=1)
            summary = FitSummary(
                revision=state.revision,
                doubt=float(doubts.sum() / max(len(doubts), 1)),
                change=self._recent_change(pool),
                n_open=pool.count_open(state),
                n_handled=len(state.answers) + len(state.skipped),
                predicted=pool.predicted(state).tobytes(),
            )
            self.log.store.put_summary(term, summary)
        return summary

    def known_summary(self, term: str) -> FitSummary | None:
        """The latest summary that takes no slow work. It may be of an earlier revision."""
        return self.summary(term) if self.is_ready(term) else self.log.store.summary(term)

    def table(self, term: str) -> Table:
        revision = self.log.state(term).revision
        if term not in self._tables or self._tables[term][0] != revision:
            self._tables[term] = revision, self.fit(term).fold()
        return self._tables[term][1]

    def folded(self) -> FoldedModel:
        """The model of all terms, as a pipeline holds it."""
        if self.saved:
            return self.saved
        lexicon = self.log.lexicon()
        tables = {term.name: self.table(term.name) for term in lexicon}
        return FoldedModel(lexicon, self.background.vocabulary, tables, self.recipe)

    def new_learner(self, contexts: Sequence[Context], background: Background) -> TermLearner:
        return TermLearner(contexts, background, self.recipe, self.pipeline)

    def _learner_for(self, pool: LivePool) -> TermLearner:
        background = self.background
        if self._shared is None:
            return self.new_learner(pool.contexts, background)
        known = self._shared.get(pool.name)
        is_alike = known and known.background is background and known.recipe == self.recipe
        if not (known and is_alike and known.pool.contexts == pool.contexts):
            self._shared[pool.name] = self.new_learner(pool.contexts, background)
        return self._shared[pool.name]

    def _recent_change(self, pool: LivePool) -> float | None:
        state = self.log.state(pool.name)
        recent = list(islice(reversed(state.answers.values()), RECENT_ANSWERS))
        if len(recent) < RECENT_ANSWERS or not pool.contexts:
            return None
        past = self.log.state_before(recent[-1].event)
        if past.pool_number != state.pool_number:
            return None
        now = {name: i for i, name in enumerate(state.term.sense_names)}
        moved = np.array([now.get(state.name_of(name), -1) for name in past.term.sense_names])
        return float(np.mean(moved[pool.predicted(past, is_past=True)] != pool.predicted(state)))
