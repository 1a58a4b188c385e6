"""Which term to ask about next, and how far each has come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, takewhile

from spacy_wsd.teaching.asking.models import Models

#: How many questions in a row are about one term.
RUN_LENGTH = 5

#: A term is settled from this many answers on, while the last few change less than this share.
SETTLED_ANSWERS = 10
SETTLED_CHANGE = 0.01

# A model can be wrong without doubting, and the fewer its answers, the more so.
_UNTAUGHT_ERROR = 0.3
_PRIOR_ANSWERS = 2


@dataclass(frozen=True)
class Progress:
    """How far one term has come. None of this is an accuracy.

    n_mentions: How many mentions the notes hold.
    answers: How many answers each sense has.
    n_open: How many mentions are left to ask about. None until the term is first looked at.
    change: The share of the pool whose sense the last five answers changed, if that is known.
    is_settled: Whether more answers have stopped changing the predictions.
    """

    term: str
    n_mentions: int
    answers: dict[str, int]
    n_skipped: int
    n_open: int | None
    change: float | None
    is_settled: bool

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
    counts = Counter(answer.sense for answer in state.answers.values())
    n_open = change = None
    if summary:
        since = len(state.answers) + len(state.skipped) - summary.n_handled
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
    )


def errors_removed(models: Models, term: str, n_pending: int = 0) -> float:
    """How many errors, over all the notes, one more answer for a term is expected to remove.

    Errors fall about as 1 / answers, so the next answer takes that share of those that are left.
    """
    state = models.log.states[term]
    n_asked = len(state.answers) + len(state.skipped) + n_pending + _PRIOR_ANSWERS
    error = _UNTAUGHT_ERROR * _PRIOR_ANSWERS / n_asked
    if state.answers and (summary := models.known_summary(term)):
        error = (error + summary.doubt) / 2
    return state.n_mentions * error / n_asked


def ranked_terms(models: Models, pending: Sequence[str] = ()) -> list[str]:
    """The terms that have mentions, the one to ask about first.

    pending: The terms of the questions that are out and unanswered, in the order of asking.
    """
    log, counts = models.log, Counter(pending)
    terms = [name for name, state in log.states.items() if state.n_mentions]
    terms.sort(key=lambda term: -errors_removed(models, term, counts[term]))
    # An answer cannot change what a term with one sense means. It can only bring up another sense.
    ambiguous = dict.fromkeys(term for term in terms if len(log.states[term].term.senses) > 1)
    if len(ambiguous) < len(terms) and not all(progress(models, t).is_done for t in ambiguous):
        terms.sort(key=lambda term: term not in ambiguous)
    answered = (event.term for event in log.actions() if event.kind in ("answer", "skip"))
    asked = chain(reversed(pending), answered)
    if (latest := next(asked, None)) in terms:
        run = 1 + sum(1 for _ in takewhile(lambda term: term == latest, asked))
        if run % RUN_LENGTH:
            terms.sort(key=lambda term: term != latest)
    return terms


def explain_end(models: Models, terms: Sequence[str]) -> str:
    """Say why nothing is left to ask about some terms."""
    states = [models.log.state(term) for term in terms]
    what = repr(terms[0]) if len(terms) == 1 else "any term"
    if not any(state.n_mentions or state.answers for state in states):
        return f"The notes hold no mention of {what}. Add notes, or check spelling and variants."
    pools = ((models.pool(state.term.name), state) for state in states)
    n_open = n_pooled = 0
    for pool, state in pools:
        n_open += pool.count_open(state)
        n_pooled += len(pool.indices.keys() - state.answers.keys() - state.skipped.keys())
    if n_open:
        return f"Mentions left to ask about: {n_open:,}. Those that were sent out await answers."
    counts = {
        "answered": sum(len(state.answers) for state in states),
        "skipped": sum(len(state.skipped) for state in states),
        "copied from another": n_pooled,
        "kept for the audit": sum(len(state.held_out) for state in states),
    }
    listed = ", ".join(f"{n:,} {label}" for label, n in counts.items() if n)
    return f"No mention of {what} is left to ask about: {listed}. Add notes to go on."
