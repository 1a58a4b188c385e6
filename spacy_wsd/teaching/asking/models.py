"""The model of each term, made when it is needed and kept while it is in use."""

from bisect import bisect_left
from collections.abc import Callable, Collection, MutableMapping
from itertools import islice
from operator import itemgetter

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.teaching.asking.pools import LivePool
from spacy_wsd.teaching.workspace.log import AUDITS_ONLY, Log
from spacy_wsd.teaching.workspace.store import FitSummary
from spacy_wsd.training.fitting import Fitted, Trainer
from spacy_wsd.training.learner import Fit, FoldedTerm, TermLearner
from spacy_wsd.training.site import Site

#: `FitSummary.change` looks back over this many answers.
RECENT_ANSWERS = 5

#: The most mentions, over all terms, whose features stay in memory.
_MOST_LIVE_MENTIONS = 40_000


class Models:
    """Fits terms lazily. Callers hold the log's lock, except for `warm`.

    base_model: Gives the model of the base pipeline, for a workspace that only audits it.
    shared: Term learners by term, to be used if they have the same mentions, and added to.
    """

    def __init__(
        self,
        log: Log,
        trainer: Trainer,
        base_model: Callable[[], FoldedModel],
        shared: MutableMapping[str, TermLearner] | None = None,
    ) -> None:
        self.log = log
        self.trainer = trainer
        self.pipeline = trainer.pipeline
        self._base_model = base_model
        self._shared = shared
        self._pools: dict[str, LivePool] = {}  # the least recently used first
        self._folded: dict[str, tuple[object, FoldedTerm]] = {}
        self._site: tuple[int, Site] | None = None

    @property
    def saved(self) -> FoldedModel | None:
        """The model of a pipeline that is only audited. Nothing is fitted then."""
        return self._base_model() if self.log.audits_only else None

    @property
    def site(self) -> Site:
        """The method and the prior, on the present notes."""
        if self.saved:
            raise InputError(AUDITS_ONLY)
        number, store = next(iter(self.log.states.values())).pool_number, self.log.store
        if self._site is None or self._site[0] != number:
            background = store.background()
            assert background is not None
            if background.is_of_format_1:
                sample = self.log.sample()
                background = self.trainer.learn_background(sample).with_vectors_of(background)
            self._site = number, self.trainer.site(background)
        return self._site[1]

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
            pool, site = self.pool(term), self.site
        pool.prepare(lambda: TermLearner(pool.contexts, site)).warm()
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
                n_handled=len(state.taught),
            )
            self.log.store.put_summary(term, summary)
            self.log.changed.append(term)
        return summary

    def known_summary(self, term: str) -> FitSummary | None:
        """The latest summary that takes no slow work. It may be of an earlier revision."""
        return self.summary(term) if self.is_ready(term) else self.log.store.summary(term)

    def fold(self, term: str, keep: Collection[str] = ()) -> FoldedTerm:
        """One term as a pipeline holds it.

        keep: The highlights to save as cues, even if the privacy rule would not.
        """
        state = self.log.state(term)
        version = state.revision, self.site.private_cues(state.term, keep)
        if term not in self._folded or self._folded[term][0] != version:
            pool = self.pool(term)
            learner = pool.prepare(lambda: self._learner_for(pool))
            self._folded[term] = (
                version,
                learner.fold(
                    state.term, state.labels(pool.indices), state.skips(pool.indices), keep=keep
                ),
            )
        return self._folded[term][1]

    def fitted(self, keep: Collection[str] = ()) -> Fitted:
        """The model of all terms."""
        return Fitted.of(self.site, (self.fold(term, keep) for term in self.log.states))

    def folded(self, keep: Collection[str] = ()) -> FoldedModel:
        """The model that a pipeline would hold."""
        return self.saved or self.fitted(keep).model

    def _learner_for(self, pool: LivePool) -> TermLearner:
        site = self.site
        if self._shared is None:
            return TermLearner(pool.contexts, site)
        known = self._shared.get(pool.name)
        if not (known and known.site.is_like(site) and known.pool.contexts == pool.contexts):
            self._shared[pool.name] = TermLearner(pool.contexts, site)
        return self._shared[pool.name]

    def _recent_change(self, pool: LivePool) -> float | None:
        state = self.log.state(pool.name)
        recent = list(islice(reversed(state.answers.values()), RECENT_ANSWERS))
        if len(recent) < RECENT_ANSWERS or not pool.contexts:
            return None
        first = recent[-1].event
        if first.number < state.pool_number:
            return None
        revision = state.revisions[
            bisect_left(state.revisions, first.number, key=itemgetter(1)) - 1
        ]
        names, past = pool.remembered(revision) or pool.predicted(self.log.state_before(first))
        now = {name: i for i, name in enumerate(state.term.sense_names)}
        moved = np.array([now.get(state.name_of(name), -1) for name in names])
        return float(np.mean(moved[past] != pool.fit(state).probabilities.argmax(axis=1)))
