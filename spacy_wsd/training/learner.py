"""Learning one term from its prior, its pool, its senses' names, its cues and some answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from spacy_wsd.glossary.prior import UNKNOWN
from spacy_wsd.model.familiarity import Likeness
from spacy_wsd.model.knowledge import Knowledge, Names, PriorLogits, Solution
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.selection import Motive
from spacy_wsd.model.space import Space
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.table import OWN_DEFINITION, Prediction, Table
from spacy_wsd.prediction.weights import FAMILIARITY, LOGIT, Source, Weights
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.features import Kind, features_of
from spacy_wsd.text.terms import Cue, Term
from spacy_wsd.text.words import Ints
from spacy_wsd.training.names import read_names

if TYPE_CHECKING:
    from spacy_wsd.training.site import Site

#: From this many on, a term's skips teach.
FEWEST_SKIPS = 2

#: What a cue adds to its sense's familiarity: if it is near, or the pool lacks the sense.
_CUED_FAMILIARITY = 2.0
#: The most answers around which the coordinates are refined: while an expert waits, and at the end.
_LIVE_LANDMARKS, _FINAL_LANDMARKS = 100, 2000


class FoldedTerm(NamedTuple):
    """One term, as it goes into a pipeline.

    withheld: The cues that came from the notes, and that the privacy rule keeps out.
    doubted: The cues that the prior, the names or the answers contradict.
    """

    term: Term
    table: Table
    withheld: list[Cue]
    doubted: list[Cue]


class TermLearner:
    """One term's pool, made ready for fitting again and again.

    It holds nothing that depends on senses, cues or answers, apart from caches, so a `Fit` depends
    on its arguments alone. The slow parts are made when they are first needed.
    """

    def __init__(self, contexts: Sequence[Context], site: "Site") -> None:
        self.site = site
        self.method = site.method
        self.pool = site.read(contexts)
        self._prior: tuple[Term, Table, PriorLogits] | None = None
        self._names: tuple[list[str], Names | None] = [], None

    def fit(
        self,
        term: Term,
        labels: Mapping[int, str],
        skipped: Collection[int] = (),
        *,
        is_final: bool = False,
    ) -> "Fit":
        """Learn from the prior on.

        term: Its present senses, at least one, and its cues.
        labels: The name of the sense of some contexts, by their index in the pool.
        skipped: The contexts whose sense the expert could not tell.
        is_final: Whether to spend time in proportion to the answers, for the last bit of accuracy.
        """
        prior, offsets = self._prior_of(term)
        index = {name: i for i, name in enumerate(term.sense_names)}
        answers = {i: index[name] for i, name in labels.items()}
        names = None if offsets.is_informed.all() else self._names_of(term)
        if len(skipped) >= FEWEST_SKIPS and self.method.uses_skips:
            # They may be of a sense that is not listed, so they are learnt as a rival.
            answers = dict.fromkeys(skipped, len(index)) | answers
            prior, offsets, names = (
                prior.with_rival(UNKNOWN.name),
                offsets.widened(),
                names and names.widened(),
            )
        answered, cues = sorted(answers), self.site.new_cues(term)
        known = Knowledge(
            answered=np.array(answered, np.intp),
            answers=np.array([answers[i] for i in answered], np.intp),
            cues=self.pool.cue_values(term)[:, cues],
            cue_senses=np.array([index[term.cues[i].sense] for i in cues], np.intp),
            defines=self.pool.definitions(term)[0],
            names=names,
            prior=offsets,
        )
        landmarks = answered[: _FINAL_LANDMARKS if is_final else _LIVE_LANDMARKS]
        return Fit(self, term.copy(), known, prior, cues, landmarks)

    def fold(
        self,
        term: Term,
        labels: Mapping[int, str],
        skipped: Collection[int] = (),
        *,
        keep: Collection[str] = (),
    ) -> FoldedTerm:
        """Learn a term for a pipeline, and so without the cues that would give a patient away.

        keep: The cues that the user keeps all the same, as they are shown.
        """
        withheld = self.site.private_cues(term, keep)
        term = replace(term, cues=[cue for cue in term.cues if cue not in withheld])
        fitted = self.site.prior.fitted_term(term)
        is_untaught = not labels and not skipped and not self.site.new_cues(term)
        if is_untaught:
            prior = self.site.prior_of(term, self.pool.contexts)
            if all(prior.outputs[0].is_informed):
                return FoldedTerm(fitted, prior, withheld, [])  # there is nothing to fit
        fit = self.fit(term, labels, skipped, is_final=True)
        return FoldedTerm(fitted, fit.fold(), withheld, fit.doubted_cues)

    def warm(self) -> None:
        """Do the slow work that the first question needs."""
        self.space.design([])

    @cached_property
    def space(self) -> Space:
        return self.method.space(self.pool.rows, self.site.background.words)

    @cached_property
    def likeness(self) -> Likeness | None:
        return self.method.likeness(self.pool.rows, self.site.background.words)

    def _prior_of(self, term: Term) -> tuple[Table, PriorLogits]:
        if self._prior is None or self._prior[0] != self.site.known_part(term):
            known, table = self.site.known_part(term), self.site.prior_of(term, self.pool.contexts)
            n, k = len(self.pool), len(term.senses)
            logits = np.tile(table.biases[:, LOGIT], (n, 1))
            if len(table.weights) and n:
                reading = self.pool.reading(table, term)
                logits += table.scores(np.zeros(n, np.intp), reading)[0][..., LOGIT]
            rivals = logsumexp(logits[:, k:], axis=1) if logits[:, k:].size else np.full(n, -np.inf)
            is_informed = np.array(table.outputs[0].is_informed, bool)
            self._prior = known, table, PriorLogits(logits[:, :k], rivals, is_informed)
        return self._prior[1:]

    def _names_of(self, term: Term) -> Names | None:
        if self.method.uses_names and self._names[0] != term.sense_names:
            self._names = term.sense_names, read_names(term, self.pool, self.site.background)
        return self._names[1]


class Fit:
    """What has been learnt of one term.

    probabilities (n_mentions, n_senses): For the pool, in the order of `term.senses`.
    """

    def __init__(
        self,
        learner: TermLearner,
        term: Term,
        known: Knowledge,
        prior: Table,
        cues: list[int],
        landmarks: list[int],
    ) -> None:
        self.learner = learner
        self.term = term
        self._known, self._prior, self._cues, self._landmarks = known, prior, cues, landmarks
        self._solution: Solution | None = None
        self._logits = known.prior.logits.copy()
        self._logits[known.defining, known.defines[known.defining]] += OWN_DEFINITION
        logits = self._logits
        # Where the prior tells every sense and nobody has said more, there is nothing to fit.
        if len(known.answers) or cues or not known.prior.is_informed.all():
            coordinates = learner.space.design(landmarks)
            self._solution = solution = learner.method.learn(coordinates, known)
            learnt = coordinates @ solution.weights + solution.biases
            self._logits = logits + known.cues @ solution.cue_weights + learnt
            logits = self._logits - learnt + solution.confidence * (learnt - solution.penalties)
        self._with_skips = softmax(logits, axis=1)
        self.probabilities = softmax(logits[:, : len(term.senses)], axis=1)

    @property
    def leanings(self) -> Floats:
        """Like `probabilities`, but not held back while there are few answers."""
        return softmax(self._logits[:, : len(self.term.senses)], axis=1)

    @property
    def doubted_cues(self) -> list[Cue]:
        """The cues that the other evidence has overruled."""
        strengths = self._solution.cue_strengths if self._solution else ()
        return [self.term.cues[i] for i, s in zip(self._cues, strengths, strict=True) if s <= 0]

    def priorities(self, skipped: Sequence[int] = ()) -> tuple[Floats, list[Motive]]:
        """How much an answer is wanted for each mention of the pool, and why.

        skipped: The mentions whose sense the expert could not tell.
        """
        if not len(self._logits):
            return np.zeros(0), []
        learner, known = self.learner, self._known
        # A mention that a rival claims is in doubt, however clear the listed senses' order is.
        logits = np.column_stack([self._logits, known.prior.rivals])
        logits[:, -1] = np.minimum(logits[:, -1], self._logits.max(axis=1))
        probabilities = softmax(logits, axis=1)
        asked = np.array(skipped, np.intp)
        return learner.method.priorities(probabilities, learner.space, known, asked)

    def predict(self, contexts: ContextSet) -> Prediction:
        """Predict with the unpruned table. The contexts are `learner.pool` or `site.read`'s."""
        table = self._table(contexts.columns) if self._solution else self._prior
        return contexts.predict(table, self.term)

    def fold(self) -> Table:
        """The pruned table of weights, which is all that prediction needs."""
        if self._solution is None:
            return self._prior
        learner = self.learner
        sizes, n_kept = learner.method.column_sizes(
            learner.pool.rows, learner.site.background.words
        )
        columns = np.flatnonzero(sizes)
        return self._table(columns, sizes[columns], n_kept)

    def _table(self, columns: Ints, sizes: Floats | None = None, n_kept: int = 0) -> Table:
        """The prior's table, plus what was learnt of some columns.

        sizes: If given, only the columns that move the scores most are kept, at half precision.
        """
        solution, known, learner = self._solution, self._known, self.learner
        assert solution is not None
        [outputs], k = self._prior.outputs, len(self.term.senses)
        # What was learnt for: the listed senses and, last among the rivals, the skips.
        learnt = np.array([*range(k), outputs.size - 1][: known.n_senses])
        weights, biases = np.zeros((len(columns), len(learnt), 2)), self._prior.biases.copy()
        logits, constants = learner.space.fold(solution.weights, self._landmarks, columns)
        weights[..., LOGIT] = solution.confidence * logits
        biases[learnt, LOGIT] += solution.confidence * (
            constants + solution.biases - solution.penalties
        )

        # A sense that the prior describes is unfamiliar only where a rival wins.
        is_new = ~known.prior.is_informed
        is_judged = is_new | (biases[learnt, FAMILIARITY] < 0)
        is_taught = known.is_supported.any() or (k > 1 and len(known.cue_senses))
        if is_taught and is_judged[:k].any() and learner.likeness:
            likeness, cuts = learner.likeness.fold(self._with_skips, known, columns)
            weights[..., FAMILIARITY] = likeness * is_judged
            biases[learnt[is_new], FAMILIARITY] = cuts[is_new]
            if len(learner.pool) and outputs.usual_size == 1:
                outputs = outputs._replace(usual_size=float(np.median(learner.pool.sizes)))

        if sizes is not None:
            effects = np.abs(weights).max(axis=(1, 2), initial=0) * sizes
            kept = np.sort(np.argsort(-effects, kind="stable")[:n_kept])
            columns, weights = columns[kept], weights[kept].astype(np.float16)
        words = learner.site.background.vocabulary.features[columns]
        cues = features_of([[Kind.CUE], [Kind.NEAR_CUE]], self._cues).ravel()
        values = np.concatenate([weights, *self._cue_weights(solution)])
        slots = 2 * learnt[:, None] + [LOGIT, FAMILIARITY]
        added = Weights.of(np.append(words, cues)[:, None, None], slots, values, Source.TEACHING)
        is_informed = known.is_supported | known.prior.is_informed | known.points_to.any(axis=0)
        outputs = outputs._replace(is_informed=is_informed[:k].tolist())
        all_weights = Weights.join([self._prior.weights, added])
        return Table([outputs], biases, all_weights, self._prior.directions)

    def _cue_weights(self, solution: Solution) -> Floats:
        """The scores of each cue anywhere, and of each that is near: (2, n_cues, n_senses, 2)."""
        known, weights = self._known, np.zeros((2, *solution.cue_weights.shape, 2))
        cued = _CUED_FAMILIARITY * solution.cue_strengths[:, None] * known.points_to
        weights[0, ..., LOGIT] = solution.cue_weights
        weights[0, ..., FAMILIARITY] = cued * ~known.is_supported
        weights[1, ..., FAMILIARITY] = cued * known.is_supported
        return weights
