"""The evidence in contexts that are read once and then used many times, as a pool's are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy
from numpy.typing import NDArray

from spacy_wsd.model.loss import Floats
from spacy_wsd.prediction.table import Evidence, Prediction, Reading, Table
from spacy_wsd.text.contexts import Context, MentionBatch
from spacy_wsd.text.cues import CueFinder, CueHits
from spacy_wsd.text.definitions import NO_DEFINITIONS, UNDEFINED, DefinitionReader
from spacy_wsd.text.extractors import Extractor
from spacy_wsd.text.features import NEAR, NO_ENTRIES, Entries
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Cue, Term
from spacy_wsd.text.words import Ints, batches

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class ContextSet:
    """Some contexts of one term. Each kind of feature is read once, when it is first wanted."""

    def __init__(
        self, contexts: Sequence[Context], extractor: Extractor, pipeline: PrivatePipeline
    ) -> None:
        self.contexts = contexts
        self.extractor = extractor
        self._pipeline = pipeline
        self._cues: dict[tuple[bool, str], CueHits] = {}
        self._definitions: tuple[object, Ints] | None = None

    def __len__(self) -> int:
        return len(self.contexts)

    @property
    def rows(self) -> csr_array:
        """The features of the whole contexts: (n_contexts, n_columns)."""
        return self._rows[0]

    @property
    def near_rows(self) -> csr_array:
        """The same for the near contexts."""
        return self._rows[1]

    @property
    def sizes(self) -> Ints:
        """The number of pieces in each context."""
        return self._stems[1]

    @cached_property
    def columns(self) -> Ints:
        """The sorted columns of `rows` that the contexts use."""
        return np.unique(self.rows.indices).astype(np.intp)

    def predict(self, table: Table, term: Term) -> Prediction:
        """What a table of this one term makes of the contexts."""
        defines, defined = self.definitions(term)
        whole = self.reading(table, term)
        near = self.reading(table, term, near=True) if (defined >= 0).any() else whole
        terms = np.zeros(len(self), np.intp)
        return table.predict(Evidence(terms, whole, near, defines, defined, self.sizes))

    def reading(self, table: Table, term: Term, *, near: bool = False) -> Reading:
        """The features that a table of this one term reads, of the whole or the near contexts."""
        reads_words, reads_stems = table.reads[:, 0]
        hits = self.hits(term, term.cues)
        parts = [self.extractor.cue_entries(hits, reach=NEAR if near else None)]
        if reads_words:
            parts.append(self.extractor.entries(self.near_rows if near else self.rows))
        if not reads_stems:
            return Reading(Entries.join(parts), np.zeros((len(self), 0)))
        stems, topics = self._near_stems if near else self._stems[0]
        return Reading(Entries.join([*parts, stems]), topics)

    def definitions(self, term: Term) -> Ints:
        """The sense that each context defines, and that its note defines: (2, n_contexts)."""
        names = [sense.names for sense in term.senses]
        if self._definitions is None or self._definitions[0] != names:
            senses = np.full((len(self), 2), UNDEFINED)
            given = [i for i, c in enumerate(self.contexts) if c.definitions != NO_DEFINITIONS]
            if given and self.extractor.reads_definitions:
                reader = DefinitionReader(term)
                senses[given] = [reader.read(self.contexts[i].definitions) for i in given]
            self._definitions = names, senses.T
        return self._definitions[1]

    def cue_values(self, term: Term) -> Floats:
        """How much each of a term's cues counts: (n_contexts, n_cues)."""
        hits, values = self.hits(term, term.cues), np.zeros((len(self), len(term.cues)))
        values[hits.mentions, hits.cues] = self.extractor.cue_values(hits)
        return values

    def cue_distances(self, term: Term, cues: Sequence[Cue]) -> NDArray[np.float32]:
        """How far away each of any cues is, or infinity: (n_contexts, n_cues)."""
        hits, distances = self.hits(term, cues), np.full((len(self), len(cues)), np.inf, np.float32)
        distances[hits.mentions, hits.cues] = hits.distances
        return distances

    def hits(self, term: Term, cues: Sequence[Cue]) -> CueHits:
        """Where any cues fire, the term's own or not. Each is searched for only once."""
        keys = [(term.is_spelling(str(cue)), repr(cue.pattern)) for cue in cues]
        if new := {key: cue for key, cue in zip(keys, cues, strict=True) if key not in self._cues}:
            finder = CueFinder([Term(term.name, [], [*new.values()], term.variants)])
            parts = []
            for indices, texts, batch in self._batches():
                terms = np.zeros(len(batch), np.intp)
                hits = finder.find(batch, terms, self._pipeline.doc_source(texts))
                parts.append(hits._replace(mentions=indices[hits.mentions]))
            found = CueHits.join(parts)
            order = found.cues.argsort(kind="stable")
            runs = np.split(order, found.cues[order].searchsorted(np.arange(1, len(new))))
            self._cues.update(zip(new, map(found.take, runs), strict=True))
        own = [self._cues[key] for key in keys]
        sizes = [len(hits.cues) for hits in own]
        return CueHits.join(own)._replace(cues=np.arange(len(own)).repeat(sizes))

    def _batches(self) -> Iterator[tuple[Ints, list[str], MentionBatch]]:
        """The contexts' indices, texts and mentions, some at a time."""
        for texts, indices in batches((context.text, i) for i, context in enumerate(self.contexts)):
            batch = MentionBatch.from_contexts([self.contexts[i] for i in indices])
            yield np.array(indices), texts, batch

    @cached_property
    def _rows(self) -> tuple[csr_array, csr_array]:
        none = scipy.sparse.csr_array((0, self.extractor.vocabulary.n_columns), dtype=np.float32)
        rows, near_rows = [none], [none]
        for _, _, batch in self._batches():
            rows.append(self.extractor.rows(batch))
            near_rows.append(self.extractor.rows(batch, reach=NEAR))
        return scipy.sparse.vstack(rows, "csr"), scipy.sparse.vstack(near_rows, "csr")

    @cached_property
    def _stems(self) -> tuple[Reading, Ints]:
        return self._read_stems(None)

    @cached_property
    def _near_stems(self) -> Reading:
        return self._read_stems(NEAR)[0]

    def _read_stems(self, reach: int | None) -> tuple[Reading, Ints]:
        stems, parts = self.extractor.stems, [NO_ENTRIES]
        topics = np.zeros((len(self), stems.vectors.shape[1]), np.float32)
        sizes = np.zeros(len(self), np.intp)
        for indices, _, batch in self._batches():
            entries, topics[indices] = stems.read(batch, reach)
            parts.append(entries.of(indices))
            sizes[indices] = batch.rights - batch.lefts
        return Reading(Entries.join(parts), topics), sizes
