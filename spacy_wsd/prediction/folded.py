"""A model as a pipeline holds it: the table, and what is needed to apply it to notes."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.table import Evidence, Prediction, Reading, Table
from spacy_wsd.text.contexts import Context, MentionBatch, definitions_of
from spacy_wsd.text.cues import CueFinder, CueHits, DocSource
from spacy_wsd.text.definitions import NO_DEFINITIONS, UNDEFINED, DefinitionReader, Definitions
from spacy_wsd.text.extractors import Extractor
from spacy_wsd.text.features import NEAR, Entries
from spacy_wsd.text.finder import Found, MentionFinder
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import NONE, Mention
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.text.words import Ints, Words

#: Scores are rounded, since their last bits depend on which notes share a batch.
_DIGITS = 10


class FoldedModel:
    """All that prediction needs. It knows the words of notes only by their hashes.

    lexicon: The terms, senses and cues that it was fitted with.
    table: The scores of those terms, in the same order.
    stop_words: Those of the notes' language.
    """

    def __init__(
        self, lexicon: Lexicon, extractor: Extractor, table: Table, stop_words: Collection[str]
    ) -> None:
        self.lexicon = lexicon
        self.extractor = extractor
        self.table = table
        self.stop_words = stop_words
        self.terms = list(lexicon)
        self.indices = {term.name: i for i, term in enumerate(self.terms)}
        self._readers: dict[int, DefinitionReader] = {}

    def __reduce__(self) -> tuple:
        return FoldedModel, (self.lexicon, self.extractor, self.table, self.stop_words)

    def __deepcopy__(self, memo: dict) -> "FoldedModel":
        return self  # it never changes

    @cached_property
    def finder(self) -> MentionFinder:
        return MentionFinder(self.terms, self.stop_words)

    def table_of(self, term: str) -> Table:
        """The table of one term alone."""
        return self.table.of_term(self.indices[term])

    def predict(
        self, term: str, contexts: Sequence[Context], pipeline: PrivatePipeline
    ) -> Prediction:
        """What the model makes of some contexts of one term."""
        read = ContextSet(contexts, self.extractor, pipeline)
        return read.predict(self.table_of(term), self.lexicon[term])

    def disambiguate(
        self, words: Words, found: Sequence[Found], docs: DocSource, threshold: float
    ) -> list[list[Mention]]:
        """The mentions of each text. One of a term that was never learnt is `unfamiliar`."""
        text, offsets = words.text, words.text_starts.tolist()
        by_text: list[list[Mention]] = [[] for _ in offsets[1:]]
        doubtful: list[Mention] = []
        places: list[int] = []
        all_definitions = []
        only_senses, indices = self._only_senses, self.indices
        for (t, start, end, term, _), definitions in zip(
            found, definitions_of(words, found), strict=True
        ):
            only = only_senses.get(term) if definitions is NO_DEFINITIONS else None
            mention: Mention = {
                "start": start,
                "end": end,
                "text": text[offsets[t] + start : offsets[t] + end],
                "term": term,
                "sense": only and only[0],
                "kb_id": only and only[1],
                "status": "ok" if only else "unfamiliar",
                "scores": {only[0]: 1.0} if only else {},
            }
            by_text[t].append(mention)
            if not only and term in indices:
                doubtful.append(mention)
                all_definitions.append(definitions)
                places += t, start, end, indices[term]
        if doubtful:
            texts, starts, ends, terms = np.array(places).reshape(-1, 4).T
            batch = MentionBatch(words, texts, starts, ends, all_definitions)
            prediction = self.table.predict(self.evidence(batch, terms, docs))
            self._fill_in(doubtful, terms, prediction, threshold)
        return by_text

    def evidence(self, batch: MentionBatch, terms: Ints, docs: DocSource) -> Evidence:
        """All that the table reads of some mentions, given the index of each one's term."""
        senses = np.full((len(batch), 2), UNDEFINED)
        for i, definitions in enumerate(batch.definitions):
            if definitions is not NO_DEFINITIONS and self.extractor.reads_definitions:
                senses[i] = self._defined_senses(int(terms[i]), definitions)
        defines, defined = senses.T
        hits = self._cues.find(batch, terms, docs)
        whole = near = self._read(batch, terms, hits, None)
        if (defined >= 0).any():
            near = self._read(batch, terms, hits, NEAR, defined >= 0)
        return Evidence(terms, whole, near, defines, defined, batch.rights - batch.lefts)

    def _read(
        self,
        batch: MentionBatch,
        terms: Ints,
        hits: CueHits,
        reach: int | None,
        is_wanted: NDArray[np.bool_] | bool = True,
    ) -> Reading:
        """Each kind of feature, for just the mentions whose term has weights for it."""
        extractor, parts = self.extractor, []
        reads_words, reads_stems = self.table.reads.take(terms, axis=1) & is_wanted
        topics = np.zeros((len(batch), extractor.stems.vectors.shape[1]), np.float32)
        if len(at := reads_stems.nonzero()[0]):
            entries, topics[at] = extractor.stems.read(batch.take(at), reach)
            parts.append(entries.of(at))
        if len(at := reads_words.nonzero()[0]):
            parts.append(extractor.entries(extractor.rows(batch.take(at), reach=reach)).of(at))
        if len(hits.cues):
            parts.append(extractor.cue_entries(hits, reach=reach))
        return Reading(Entries.join(parts), topics)

    def _fill_in(
        self, mentions: Sequence[Mention], terms: Ints, prediction: Prediction, threshold: float
    ) -> None:
        # One flat list makes far less work for the garbage collector than a list for each mention.
        width = prediction.probabilities.shape[1]
        scores = prediction.probabilities.round(_DIGITS).ravel().tolist()
        outputs, bests = self.table.outputs, prediction.probabilities.argmax(axis=1).tolist()
        at = 0
        for mention, term, status, best in zip(
            mentions, terms.tolist(), prediction.statuses(threshold), bests, strict=True
        ):
            mention["status"], own = status, mention["scores"]
            for i, name in enumerate(outputs[term].senses, at):
                own[name] = scores[i]
            at += width
            if status == "ok":
                sense = self.terms[term].senses[best]
                mention["sense"], mention["kb_id"] = sense.name, sense.kb_id or None

    def _defined_senses(self, term: int, definitions: Definitions) -> tuple[int, int]:
        if term not in self._readers:
            self._readers[term] = DefinitionReader(self.terms[term])
        return self._readers[term].read(definitions)

    @cached_property
    def _cues(self) -> CueFinder:
        return CueFinder(self.terms)

    @cached_property
    def _only_senses(self) -> dict[str, tuple[str, str | None]]:
        """The name and `kb_id` of the sense of each term whose context need not be read."""
        is_read = np.logical_or(*self.table.reads).tolist()
        return {
            term.name: (term.senses[0].name, term.senses[0].kb_id or None)
            for term, outputs, reads in zip(self.terms, self.table.outputs, is_read, strict=True)
            if outputs.size == 1 and not reads and not term.cues and term.senses[0].name != NONE
        }
