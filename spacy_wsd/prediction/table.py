"""The folded table: linear scores for the senses of any number of terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.model.loss import Floats
from spacy_wsd.prediction.weights import FAMILIARITY, LOGIT, NO_WEIGHTS, Weights
from spacy_wsd.text.definitions import UNDEFINED, UNLISTED
from spacy_wsd.text.features import FEATURE_BITS, Entries, Kind, features_of
from spacy_wsd.text.records import NONE, Status
from spacy_wsd.text.terms import Term
from spacy_wsd.text.words import Ints

#: What a definition adds to its sense's logit: for the mention in it, and for the note's others.
OWN_DEFINITION = 10.0
NOTE_DEFINITION = 4.0
#: The near context overrules a definition if it favours another sense by this much.
_OVERRULING_GAP = 2.0
#: A mention is unfamiliar once the rivals of its term's senses have this much of the probability.
_RIVALS_SHARE = 0.3
_LEAST_ASKED = 0.25
_TIE = 1e-4
_STATUSES: list[Status] = ["unsure", "ok", "not_term", "unfamiliar"]


class Reading(NamedTuple):
    """The features of some mentions.

    topics (n_mentions, n_dims): Their stems as word vectors. With no columns, they count as zero.
    """

    entries: Entries
    topics: Floats


class Evidence(NamedTuple):
    """All that is known of some mentions.

    terms (n_mentions,): The index of each one's term in the table.
    whole: What was read of the contexts.
    near: The same for the near contexts. It is needed only where a note defines a sense.
    defines, defined (n_mentions,): The sense that the mention defines, and the one that its note
        defines elsewhere; or UNDEFINED, or UNLISTED.
    sizes (n_mentions,): The number of pieces in each context.
    """

    terms: Ints
    whole: Reading
    near: Reading
    defines: Ints
    defined: Ints
    sizes: Ints


class Prediction(NamedTuple):
    """What a table makes of some mentions. Terms with fewer senses than others are padded.

    probabilities (n_mentions, n_senses): Over the listed senses.
    familiarity (n_mentions,): Below 0, the context fits no listed sense.
    rivals (n_mentions,): The index of the rival that beats every listed sense, or -1.
    says_none (n_mentions,): Whether the top sense is NONE.
    is_overruled (n_mentions,): Whether the near context alone decided, against a definition.
    definition_weights (n_mentions, n_senses): What definitions added to the logits.
    """

    probabilities: Floats
    familiarity: Floats
    rivals: Ints
    says_none: NDArray[np.bool_]
    is_overruled: NDArray[np.bool_]
    definition_weights: Floats

    def statuses(self, threshold: float) -> list[Status]:
        """The status of each mention.

        threshold: The least probability of the top sense. Unlike a margin, that means the same
            with two senses as with five.
        """
        ordered = self.probabilities.copy()
        ordered.sort(axis=1)
        is_sure = ordered[:, -1] >= threshold
        if ordered.shape[1] > 1:
            is_sure &= ordered[:, -1] - ordered[:, -2] > _TIE
        codes = np.where(self.familiarity < 0, 3, is_sure * (1 + self.says_none))
        return [_STATUSES[code] for code in codes.tolist()]


class Outputs(NamedTuple):
    """What one term has scores for: its listed senses, and then their rivals.

    rivals: Their names. The empty name stands for any sense that nobody has thought of.
    is_informed: Whether the table tells each listed sense's contexts from others.
    usual_size: The median size of the contexts that familiarity was learnt from.
    """

    senses: Sequence[str]
    rivals: Sequence[str]
    is_informed: Sequence[bool]
    usual_size: float = 1.0

    @property
    def size(self) -> int:
        return len(self.senses) + len(self.rivals)


@dataclass(frozen=True)
class Table:
    """A logit and a familiarity for each output of each term.

    biases (n_outputs, 2): For the outputs of all terms, in order.
    directions (n_outputs, n_dims): What a context's topic adds to each logit.
    """

    outputs: Sequence[Outputs]
    biases: Floats
    weights: Weights
    directions: Floats

    @classmethod
    def blank(cls, term: Term) -> "Table":
        """The table of one term, of which nothing is known."""
        outputs = Outputs(term.sense_names, [], [False] * len(term.senses))
        return cls([outputs], np.zeros((outputs.size, 2)), NO_WEIGHTS, np.zeros((outputs.size, 0)))

    @classmethod
    def stack(cls, tables: Sequence["Table"]) -> "Table":
        """The table of several terms, from one for each."""
        outputs = [*chain.from_iterable(table.outputs for table in tables)]
        biases = np.concatenate([np.zeros((0, 2)), *(table.biases for table in tables)])
        n_dims = max(table.directions.shape[1] for table in tables)
        directions = np.zeros((len(biases), n_dims), np.float16)
        for first, table in zip(
            accumulate([0, *(len(t.biases) for t in tables)]), tables, strict=False
        ):
            height, width = table.directions.shape
            directions[first : first + height, :width] = table.directions
        return cls(outputs, biases, Weights.stack([table.weights for table in tables]), directions)

    def of_term(self, term: int) -> "Table":
        """The table of one term alone."""
        first, size = self._layout[term, :2]
        biases, directions = (
            self.biases[first : first + size],
            self.directions[first : first + size],
        )
        return Table([self.outputs[term]], biases, self.weights.of_term(term), directions)

    def with_rival(self, name: str) -> "Table":
        """The table of one term, with one more output, which has no weights yet."""
        [outputs], more = self.outputs, ((0, 1), (0, 0))
        biases, directions = np.pad(self.biases, more), np.pad(self.directions, more)
        return Table(
            [outputs._replace(rivals=[*outputs.rivals, name])], biases, self.weights, directions
        )

    def with_directions(self, more: Floats) -> "Table":
        """This table, for word vectors that have some more dimensions."""
        return replace(self, directions=np.hstack([self.directions, more], dtype=np.float16))

    @cached_property
    def reads(self) -> NDArray[np.bool_]:
        """Whether each term has weights for the site's words, and for stems: (2, n_terms)."""
        terms = np.arange(len(self.outputs), dtype=np.uint64) << FEATURE_BITS
        edges = features_of([Kind.WORD, Kind.CUE, Kind.STEM, Kind.ALWAYS + 1])
        bounds = self.weights.keys.searchsorted(terms | edges[:, None])
        return bounds[1::2] > bounds[::2]

    def scores(self, terms: Ints, reading: Reading) -> tuple[Floats, Floats]:
        """What some features add to each score, and the biases.

        RETURNS (n_mentions, n_outputs, 2): Both. The biases are padded with minus infinity.
        """
        firsts, sizes = self._layout.take(terms, axis=0).T[:2]
        outputs = np.arange(sizes.max(initial=self.outputs[0].size * (len(self.outputs) == 1)))
        at = np.where(outputs < sizes[:, None], firsts[:, None] + outputs, -1)
        biases = self._padded_biases.take(at, axis=0)
        entries, topics = reading
        pairs, weights = self.weights.apply(terms, entries)
        cells = entries.mentions.take(pairs) * (2 * len(outputs)) + self.weights.slots.take(weights)
        parts = entries.values.take(pairs).astype(float) * self.weights.values.take(weights)
        sums = np.bincount(cells, parts, biases.size).astype(float, copy=False)
        sums = sums.reshape(biases.shape)
        if topics.size and (n_dims := self.directions.shape[1]):
            mentions, own = (at >= 0).nonzero()
            directions = self._directions.take(at[mentions, own], axis=0)
            topics = topics[:, :n_dims].take(mentions, axis=0)
            sums[mentions, own, LOGIT] += np.einsum("ij,ij->i", directions, topics)
        return sums, biases

    def predict(self, evidence: Evidence) -> Prediction:
        """Weigh the evidence."""
        everyone = np.arange(len(evidence.terms))
        n_listed, none = self._layout.take(evidence.terms, axis=0).T[2:]
        sums, biases = self.scores(evidence.terms, evidence.whole)
        is_listed = np.arange(sums.shape[1]) < n_listed[:, None]
        is_overruled, added = np.zeros(len(everyone), bool), np.zeros(is_listed.shape)
        defined = np.where(evidence.defines == UNDEFINED, evidence.defined, evidence.defines)
        if len(at := (defined >= 0).nonzero()[0]):
            near = self.scores(evidence.terms, evidence.near)[0][at]
            logits = np.where(is_listed[at], near[..., LOGIT], -np.inf)
            gaps = logits.max(axis=1) - logits[np.arange(len(at)), defined[at]]
            is_own = evidence.defines[at] >= 0
            is_overruled[at] = gives_way = (gaps > _OVERRULING_GAP) & ~is_own
            sums[at[gives_way]] = near[gives_way]
            added[at, defined[at]] = np.where(is_own, OWN_DEFINITION, NOTE_DEFINITION) * ~gives_way
            sums += added[..., None]

        # The softmax is written out, since scipy's would add a tenth to the time of one sentence.
        logits = sums[..., LOGIT] + biases[..., LOGIT]
        listed = np.where(is_listed, logits, -np.inf)
        best, top = listed.argmax(axis=1), logits.argmax(axis=1)
        odds = np.exp(np.minimum(logits - listed[everyone, best, None], 100))
        probabilities = odds * is_listed
        totals = probabilities.sum(axis=1)
        probabilities /= totals[:, None]

        # A short context has fewer words to be familiar with, so less is asked of it.
        usual_sizes = self._usual_sizes.take(evidence.terms)
        asked = np.minimum(np.maximum(np.sqrt(evidence.sizes / usual_sizes), _LEAST_ASKED), 1)
        familiarity = (
            sums[everyone, best, FAMILIARITY] + asked * biases[everyone, best, FAMILIARITY]
        )
        rivals_shares = np.where(defined == UNLISTED, 1, 1 - totals / odds.sum(axis=1))
        familiarity = np.minimum(familiarity, 1 - rivals_shares / _RIVALS_SHARE)
        width = n_listed.max(initial=len(self.outputs[0].senses) * (len(self.outputs) == 1))
        return Prediction(
            probabilities[:, :width],
            familiarity,
            np.maximum(top - n_listed, -1),
            best == none,
            is_overruled,
            added[:, :width],
        )

    @cached_property
    def _layout(self) -> Ints:
        """Each term's first output, number of outputs, number of senses, and index of NONE."""
        rows = [
            (0, each.size, len(each.senses), each.senses.index(NONE) if NONE in each.senses else -1)
            for each in self.outputs
        ]
        layout = np.array(rows, np.intp).reshape(-1, 4)
        layout[1:, 0] = layout[:-1, 1].cumsum()
        return layout

    @cached_property
    def _directions(self) -> Floats:
        return self.directions.astype(np.float32)

    @cached_property
    def _usual_sizes(self) -> Floats:
        return np.array([each.usual_size for each in self.outputs], float)

    @cached_property
    def _padded_biases(self) -> Floats:
        return np.append(self.biases, [[-np.inf, 0]], axis=0)
