"""A trained model: a table of weights for each term, and what is needed to apply them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from spacy_wsd.model.recipe import Recipe
from spacy_wsd.prediction.evidence import cue_matrices, make_evidence
from spacy_wsd.prediction.table import Evidence, Prediction, Table
from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.cues import CueFinder, CueHits, DocSource
from spacy_wsd.text.definitions import DefinitionReader
from spacy_wsd.text.features import NEAR, Extractor, Vocabulary
from spacy_wsd.text.finder import Found, MentionFinder
from spacy_wsd.text.records import NONE, Mention, Status
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.text.words import Words

_TIE = 1e-4
#: Scores are rounded, since their last bits depend on which notes share a batch.
_DIGITS = 10


def statuses(prediction: Prediction, term: Term, threshold: float) -> list[Status]:
    """The status of each mention.

    threshold: The least probability of the top sense. Unlike a margin, that means the same with
        two senses as with five.
    """
    ordered = np.sort(prediction.probabilities, axis=1)
    is_sure = ordered[:, -1] >= threshold
    if len(term.senses) > 1:
        is_sure &= ordered[:, -1] - ordered[:, -2] > _TIE
    is_none = np.array([name == NONE for name in term.sense_names])
    says_none = is_none[prediction.probabilities.argmax(axis=1)]
    codes = np.where(prediction.familiarity < 0, 3, is_sure * (1 + says_none))
    names: list[Status] = ["unsure", "ok", "not_term", "unfamiliar"]
    return [names[code] for code in codes.tolist()]


class FoldedModel:
    """All that prediction needs. It knows words only by their hashes.

    lexicon: The terms, senses and cues that it was fitted with.
    tables: One for each of those terms, by name.
    """

    def __init__(
        self, lexicon: Lexicon, vocabulary: Vocabulary, tables: Mapping[str, Table], recipe: Recipe
    ) -> None:
        self.lexicon = lexicon
        self.tables = tables
        self.recipe = recipe
        self.extractor = Extractor(vocabulary, by_nearness=not recipe.is_paper)
        self.finder = MentionFinder(lexicon)
        self._terms = list(lexicon)
        self._indices = {term.name: i for i, term in enumerate(self._terms)}
        self._cues = CueFinder(self._terms)
        self._definitions = [DefinitionReader(term.sense_names) for term in self._terms]

    def __reduce__(self) -> tuple:
        return FoldedModel, (self.lexicon, self.extractor.vocabulary, self.tables, self.recipe)

    def disambiguate(
        self, words: Words, found: Sequence[Found], docs: DocSource, threshold: float
    ) -> list[list[Mention]]:
        """The mentions of each text. One of a term that was never learnt is `unfamiliar`."""
        offsets = words.text_starts.tolist()
        mentions: list[Mention] = [
            {
                "start": start,
                "end": end,
                "text": words.text[offsets[text] + start : offsets[text] + end],
                "term": term,
                "sense": None,
                "kb_id": None,
                "status": "unfamiliar",
                "scores": {},
            }
            for text, start, end, term, _ in found
        ]
        for term, indices, evidence in self.evidence(words, found, docs):
            prediction = self.tables[term.name].predict(evidence)
            names = term.sense_names
            for i, status, best, scores in zip(
                indices,
                statuses(prediction, term, threshold),
                prediction.probabilities.argmax(axis=1).tolist(),
                prediction.probabilities.round(_DIGITS).tolist(),
                strict=True,
            ):
                mention = mentions[i]
                mention["status"] = status
                mention["scores"] = dict(zip(names, scores, strict=True))
                if status == "ok":
                    mention["sense"] = names[best]
                    mention["kb_id"] = term.senses[best].kb_id or None
        by_text: list[list[Mention]] = [[] for _ in offsets[1:]]
        for place, mention in zip(found, mentions, strict=True):
            by_text[place.text].append(mention)
        return by_text

    def evidence(
        self, words: Words, found: Sequence[Found], docs: DocSource
    ) -> Iterator[tuple[Term, list[int], Evidence]]:
        """Yield each term that is mentioned, the indices of its mentions, and their evidence."""
        all_terms = np.array([self._indices.get(mention.term, -1) for mention in found], np.intp)
        order = np.argsort(all_terms, kind="stable")[np.sum(all_terms < 0) :]
        if not len(order):
            return
        terms = all_terms[order]
        batch = MentionBatch.from_found(words, [found[i] for i in order.tolist()])
        rows = self.extractor.rows(batch)
        # The near context is weighed only against a definition.
        near_rows = cache(partial(self.extractor.rows, batch, reach=NEAR))
        hits = self._cues.find(batch, terms, docs)
        bounds = [*np.flatnonzero(np.diff(terms, prepend=-1)).tolist(), len(terms)]
        hit_bounds = np.searchsorted(hits.mentions, bounds).tolist()
        for j, (start, end) in enumerate(pairwise(bounds)):
            term = self._terms[terms[start]]
            own = CueHits._make(column[hit_bounds[j] : hit_bounds[j + 1]] for column in hits)
            own = own._replace(mentions=own.mentions - start)
            senses = self._definitions[terms[start]].read(batch.definitions[start:end])
            own_rows = _slice(rows, start, end)
            is_defined = any(defined >= 0 for _, defined in senses)
            evidence = make_evidence(
                self.extractor,
                own_rows,
                _slice(near_rows(), start, end) if is_defined else own_rows,
                cue_matrices(own, (end - start, len(term.cues))),
                senses,
                batch.rights[start:end] - batch.lefts[start:end],
            )
            yield term, order[start:end].tolist(), evidence


def _slice(rows: sparse.csr_array, start: int, end: int) -> sparse.csr_array:
    """`rows[start:end]`, without a copy."""
    first, last = rows.indptr[start], rows.indptr[end]
    parts = rows.data[first:last], rows.indices[first:last], rows.indptr[start : end + 1] - first
    return sparse.csr_array(parts, shape=(end - start, rows.shape[1]))
