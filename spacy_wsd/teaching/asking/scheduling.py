"""Which term to ask about next, and how far each has come."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import chain, islice

from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.ranking import Rank, Ranking
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.teaching.workspace.store import FitSummary

#: How many questions in a row are about one term.
RUN_LENGTH = 5

#: A term is settled from this many answers on, while the last few change less than this share.
SETTLED_ANSWERS = 10
SETTLED_CHANGE = 0.01

# A model can be wrong without doubting, and the fewer its answers, the more so. These are the
# shares before any answer: with no prior, with one, and for a term that has only one sense.
_UNTAUGHT_ERROR, _CONFIDENT_ERROR, _UNLISTED_ERROR = 0.3, 0.02, 0.005
_PRIOR_ANSWERS = 2


@dataclass(frozen=True)
class Progress:
    """How far one term has come. None of this is an accuracy.

    n_mentions: How many mentions the notes hold.
    answers: How many answers each sense has.
    n_open: How many mentions are left to ask about. None until the term is first looked at.
    change: The share of the pool whose sense the last five answers changed, if that is known.
    expected_errors: How many of the notes' mentions the model itself expects to get wrong.
    is_settled: Whether more answers have stopped changing the predictions.
    """

    term: str
    n_mentions: int
    answers: dict[str, int]
    n_skipped: int
    n_open: int | None
    change: float | None
    is_settled: bool
    expected_errors: float

    @property
    def n_answers(self) -> int:
        return sum(self.answers.values())

    @property
    def is_done(self) -> bool:
        """Whether the term is settled, or has no mention left to ask about."""
        return self.is_settled or self.n_open == 0


def progress(models: Models, term: str) -> Progress:
    """A term's progress, from its summary. This prepares no pool."""
    state, summary = models.log.state(term), models.known_summary(term)
    counts = state.taught.counts
    n_open = change = None
    if summary and summary.revision[1] >= state.pool_number:
        since = len(state.taught) - summary.n_handled
        n_open = max(summary.n_open - since, 0)
        change = summary.change if summary.revision in state.taught_alike else None
    is_steady = change is not None and change < SETTLED_CHANGE
    return Progress(
        term=term,
        n_mentions=state.n_mentions,
        answers={sense: counts[sense] for sense in state.term.sense_names},
        n_skipped=len(state.skipped),
        n_open=n_open,
        change=change,
        is_settled=is_steady and len(state.answers) >= SETTLED_ANSWERS,
        expected_errors=state.n_mentions * _error_rate(state, summary),
    )


def _error_rate(state: TermState, summary: FitSummary | None) -> float:
    """The model's own doubt, plus a share for its confident errors that falls with the answers."""
    falling = _PRIOR_ANSWERS / (len(state.taught) + _PRIOR_ANSWERS)
    doubt = summary.doubt if state.answers and summary else state.prior_doubt
    if len(state.term.senses) == 1:
        return _UNLISTED_ERROR * falling
    if state.prior_doubt is not None:
        return (doubt or 0) + _CONFIDENT_ERROR * falling
    return _UNTAUGHT_ERROR * falling if doubt is None else (_UNTAUGHT_ERROR * falling + doubt) / 2


class Schedule:
    """The terms that the notes hold, in order. Callers hold the log still."""

    def __init__(self, models: Models) -> None:
        self._models, self._log = models, models.log
        self._n_changes = 0
        self._progress: dict[str, Progress] = {}
        self._places: dict[str, int] = {}
        self._by_errors, self._ambiguous, self._plain = Ranking(), Ranking(), Ranking()
        self._unfinished: set[str] = set()  # of the ambiguous terms

    def terms(self, pending: Mapping[str, int]) -> Iterator[str]:
        """The terms, first the one where an answer is likely to remove the most errors.

        pending: How many questions of some terms are out and unanswered.
        """
        self._catch_up()

        def ranks(ranking: Ranking, *, is_ambiguous: bool) -> Iterator[Rank]:
            known = (term for term in pending if term in self._progress)
            out = [
                self._rank(t, pending[t]) for t in known if self._is_ambiguous(t) == is_ambiguous
            ]
            return merge(sorted(out), (rank for rank in ranking if rank[-1] not in pending))

        both = ranks(self._ambiguous, is_ambiguous=True), ranks(self._plain, is_ambiguous=False)
        # An answer cannot change what a term with one sense means. It can only bring up another.
        return (rank[-1] for rank in (chain(*both) if self._unfinished else merge(*both)))

    def turns(self, who: str, own: Sequence[str], others: Mapping[int, str]) -> Iterator[str]:
        """The terms in the order in which to try them for an expert's next card.

        own: The terms of this expert's unanswered questions, in the order of asking.
        others: The terms of other experts' questions, by key.
        """
        latest, run = self._log.run_of(who)
        for term in own:
            latest, run = term, run + 1 if term == latest else 1
        if run % RUN_LENGTH:
            yield latest
        yield from self.terms(Counter([*own, *others.values()]))

    def listed(self, query: str, limit: int | None) -> list[Progress]:
        """The terms by expected errors. With a query: those that it spells, begins or describes."""
        self._catch_up()
        terms: Iterator[str] = (rank[-1] for rank in self._by_errors)
        if query := query.strip().casefold():
            misfits = {term: self._misfit(term, query) for term in terms}
            terms = iter(sorted((t for t in misfits if misfits[t] < 3), key=misfits.__getitem__))
        return [self._progress[term] for term in islice(terms, limit)]

    def counts(self) -> tuple[int, int]:
        """How many terms the notes hold, and how many of them more answers may still improve."""
        self._catch_up()
        return len(self._by_errors), len(self._unfinished)

    def _misfit(self, name: str, query: str) -> int:
        term = self._log.states[name].term
        spellings = [spelling.casefold() for spelling in term.spellings]
        fits = [
            query in spellings,
            any(spelling.startswith(query) for spelling in spellings),
            any(query in each.casefold() for each in (*spellings, *term.sense_names)),
        ]
        return [*fits, True].index(True)

    def _is_ambiguous(self, term: str) -> bool:
        return len(self._log.states[term].term.senses) > 1

    def _rank(self, term: str, n_pending: int = 0) -> Rank:
        """Errors fall about as 1 / answers, so an answer takes that share of those left."""
        known, n = self._progress[term], len(self._log.states[term].taught) + _PRIOR_ANSWERS
        removed = known.expected_errors * n / (n + n_pending) ** 2
        return 1 if known.n_open == 0 else -removed, self._places[term], term

    def _catch_up(self) -> None:
        changed = self._log.changed
        for term in dict.fromkeys(changed[self._n_changes :]):
            self._places.setdefault(term, len(self._places))
            self._unfinished.discard(term)
            self._ambiguous.discard(term)
            self._plain.discard(term)
            if self._log.states[term].n_mentions:
                known = self._progress[term] = progress(self._models, term)
                self._by_errors.put((-known.expected_errors, self._places[term], term))
                (self._ambiguous if self._is_ambiguous(term) else self._plain).put(self._rank(term))
                if self._is_ambiguous(term) and not known.is_done:
                    self._unfinished.add(term)
        self._n_changes = len(changed)


def explain_end(models: Models, terms: Sequence[str]) -> str:
    """Say why nothing is left to ask about some terms."""
    states = [models.log.state(term) for term in terms]
    what = repr(terms[0]) if len(terms) == 1 else "any term"
    if not any(state.n_mentions or state.answers for state in states):
        return f"The notes hold no mention of {what}. Add notes, or check spelling and variants."
    pools = ((models.pool(state.term.name), state) for state in states if state.n_mentions)
    n_open = n_pooled = 0
    for pool, state in pools:
        n_open += pool.count_open(state)
        n_pooled += len(pool.indices.keys() - state.asked().keys())
    if n_open:
        return f"Mentions left to ask about: {n_open:,}. They await answers elsewhere."
    counts = {
        "answered": sum(len(state.answers) for state in states),
        "skipped": sum(len(state.skipped) for state in states),
        "in dispute": sum(len(state.taught.disputed) for state in states),
        "copied from another": n_pooled,
        "kept for the audit": sum(len(state.held_out) for state in states),
    }
    listed = ", ".join(f"{n:,} {label}" for label, n in counts.items() if n)
    return f"No mention of {what} is left to ask about: {listed}. Add notes to go on."
