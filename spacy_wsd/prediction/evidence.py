"""The evidence in contexts that are read once and then used many times, as a pool's are."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.prediction.table import Evidence
from spacy_wsd.text.contexts import Context, MentionBatch
from spacy_wsd.text.cues import CueFinder, CueHits
from spacy_wsd.text.definitions import DefinitionReader
from spacy_wsd.text.features import NEAR, Extractor
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Cue, Term
from spacy_wsd.text.words import batches


def cue_matrices(hits: CueHits, shape: tuple[int, int]) -> tuple[NDArray, NDArray[np.bool_]]:
    """Spread hits into (n_mentions, n_cues): each one's distance, and whether it is contested."""
    distances, is_contested = np.full(shape, np.inf, np.float32), np.zeros(shape, bool)
    distances[hits.mentions, hits.cues] = hits.distances
    is_contested[hits.mentions, hits.cues] = hits.is_contested
    return distances, is_contested


def make_evidence(
    extractor: Extractor,
    rows: sparse.csr_array,
    near_rows: sparse.csr_array,
    cues: tuple[NDArray, NDArray[np.bool_]],
    definitions: Sequence[tuple[int, int]],
    sizes: NDArray[np.intp],
) -> Evidence:
    """Put together what the extractor, the cue finder and the definition reader have found."""
    distances, is_contested = cues
    defines, defined = np.array(definitions, np.intp).reshape(-1, 2).T
    if not extractor.by_nearness:
        defines = defined = np.full(len(defines), -1)
    near = np.where(distances <= NEAR, distances, np.inf)
    values = [extractor.cue_values(each, is_contested) for each in (distances, near)]
    return Evidence(rows, near_rows, values[0], values[1], defines, defined, sizes)


class ContextSet:
    """Some contexts of one term. Features are extracted once, and each cue is searched for once.

    rows, near_rows (n_contexts, n_columns): The features of the whole and of the near contexts.
    sizes (n_contexts,): The number of pieces in each.
    """

    def __init__(
        self, contexts: Sequence[Context], extractor: Extractor, pipeline: PrivatePipeline
    ) -> None:
        self.contexts = contexts
        self.extractor = extractor
        self._pipeline = pipeline
        none = sparse.csr_array((0, extractor.vocabulary.n_columns), dtype=np.float32)
        rows, near_rows, sizes = [none], [none], [np.zeros(0, np.intp)]
        for _, batch in self.batches():
            rows.append(extractor.rows(batch))
            near_rows.append(extractor.rows(batch, reach=NEAR))
            sizes.append(batch.rights - batch.lefts)
        self.sizes = np.concatenate(sizes)
        self.rows, self.near_rows = (sparse.vstack(each, "csr") for each in (rows, near_rows))
        self._cues: dict[tuple[bool, str], tuple[NDArray, NDArray]] = {}
        self._last: tuple[Term, Evidence] | None = None

    def __len__(self) -> int:
        return len(self.contexts)

    @cached_property
    def columns(self) -> NDArray[np.intp]:
        """The sorted feature columns that the contexts use."""
        return np.unique(self.rows.indices).astype(np.intp)

    def batches(self) -> Iterator[tuple[list[str], MentionBatch]]:
        """The contexts' texts and mentions, some at a time."""
        for texts, contexts in batches((context.text, context) for context in self.contexts):
            yield texts, MentionBatch.from_contexts(contexts)

    def evidence(self, term: Term) -> Evidence:
        """The evidence, given the term's present senses and cues."""
        if self._last is None or self._last[0] != term:
            definitions = [context.definitions for context in self.contexts]
            senses = DefinitionReader(term.sense_names).read(definitions)
            cues = self.find_cues(term, term.cues)
            evidence = make_evidence(
                self.extractor, self.rows, self.near_rows, cues, senses, self.sizes
            )
            self._last = term.copy(), evidence
        return self._last[1]

    def find_cues(self, term: Term, cues: Sequence[Cue]) -> tuple[NDArray, NDArray[np.bool_]]:
        """Search for any cues, the term's own or not.

        RETURNS (n_contexts, n_cues): The distance of each, which is infinite where it does not
            fire; and whether another mention is nearer to it.
        """
        keys = [(term.is_spelling(str(cue)), repr(cue.pattern)) for cue in cues]
        new = {key: cue for key, cue in zip(keys, cues, strict=True) if key not in self._cues}
        if new:
            distances, is_contested = self._search(
                Term(term.name, [], [*new.values()], term.variants)
            )
            self._cues.update(zip(new, zip(distances.T, is_contested.T, strict=True), strict=True))
        shape = len(keys), len(self)
        distances = np.array([self._cues[key][0] for key in keys], np.float32).reshape(shape)
        return distances.T, np.array([self._cues[key][1] for key in keys], bool).reshape(shape).T

    def _search(self, term: Term) -> tuple[NDArray, NDArray]:
        finder = CueFinder([term])
        n_cues = len(term.cues)
        found = [(np.zeros((0, n_cues), np.float32), np.zeros((0, n_cues), bool))]
        for texts, batch in self.batches():
            terms = np.zeros(len(batch), np.intp)
            hits = finder.find(batch, terms, self._pipeline.doc_source(texts))
            found.append(cue_matrices(hits, (len(batch), n_cues)))
        distances, is_contested = zip(*found, strict=True)
        return np.vstack(distances), np.vstack(is_contested)
