"""Taking one decision apart. The model is linear, so the parts add up to it."""

from collections import defaultdict
from typing import Literal, TypedDict

import numpy as np

from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.weights import LOGIT, Source
from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.cues import DocSource
from spacy_wsd.text.features import PLACES, Features, Kind, details_of, kinds_of
from spacy_wsd.text.finder import Found
from spacy_wsd.text.terms import Term
from spacy_wsd.text.words import Words

ReasonKind = Literal["cue", "word", "neighbour", "spelling", "definition", "prior"]


class Reason(TypedDict):
    """A part of the log-odds of the top sense against the next.

    `sense` is the one of those two that it speaks for, and `weight` is positive for the top one.
    `source` is "glossary", "notes" or "teaching".
    """

    kind: ReasonKind
    text: str
    sense: str
    weight: float
    source: str


def explain(model: FoldedModel, words: Words, mention: Found, docs: DocSource) -> list[Reason]:
    """The reasons for one mention's top sense, strongest first. One sense alone needs none."""
    term, table = model.lexicon[mention.term], model.table
    if len(term.senses) < 2:
        return []
    batch, terms = MentionBatch.from_found(words, [mention]), np.array([model.indices[term.name]])
    evidence = model.evidence(batch, terms, docs)
    prediction = table.predict(evidence)
    best, second = np.argsort(-prediction.probabilities[0], kind="stable")[:2]
    entries = (evidence.near if prediction.is_overruled[0] else evidence.whole).entries

    pairs, weights = table.weights.apply(terms, entries)
    slots = table.weights.slots[weights]
    signs = (slots == 2 * best + LOGIT).astype(float) - (slots == 2 * second + LOGIT)
    shares = signs * entries.values[pairs] * table.weights.values[weights]
    labels = _describe(entries.features[pairs], batch, term)
    parts: dict[tuple[ReasonKind, str, Source], float] = defaultdict(float)
    for label, source, share in zip(labels, table.weights.sources[weights], shares, strict=True):
        parts[(*label, Source(source))] += share
    own, stems = table.of_term(terms[0]), model.extractor.stems
    if own.directions.size:  # a stem also counts through its vector
        is_stem = kinds_of(entries.features) == Kind.STEM
        vectors = stems.padded_vectors[stems.ids(entries.features[is_stem])]
        contrast = np.subtract(own.directions[best], own.directions[second], dtype=float)
        by_dim = entries.values[is_stem, None] * vectors[:, : len(contrast)] * contrast
        for label, row in zip(
            _describe(entries.features[is_stem], batch, term), by_dim, strict=True
        ):
            parts[(*label, Source.GLOSSARY)] += row[: stems.n_own_dims].sum()
            parts[(*label, Source.NOTES)] += row[stems.n_own_dims :].sum()
    biases = own.biases[:, LOGIT]
    parts["prior", "", Source.TEACHING] += biases[best] - biases[second]
    if (defined := prediction.definition_weights[0]).any():
        name = term.senses[defined.argmax()].name
        parts["definition", name, Source.NOTES] = defined[best] - defined[second]
    return [
        Reason(
            kind=kind,
            text=text,
            sense=term.senses[best if weight > 0 else second].name,
            weight=float(weight),
            source=source.name.lower(),
        )
        for (kind, text, source), weight in sorted(parts.items(), key=lambda part: -abs(part[1]))
        if weight
    ]


def _describe(features: Features, batch: MentionBatch, term: Term) -> list[tuple[ReasonKind, str]]:
    """Name each of a mention's features, by the words of its own note."""
    words = batch.words
    pieces = np.arange(batch.lefts[0], batch.rights[0])
    pieces = pieces[np.argsort(-np.abs(pieces - batch.firsts[0]))]
    nearest = {
        kind: dict(zip(hashes[pieces].tolist(), pieces.tolist(), strict=True))
        for kind, hashes in ((Kind.WORD, words.keys), (Kind.STEM, words.stems))
    }
    placed = {
        kind + i: piece
        for kind in (Kind.PLACED_WORD, Kind.PLACED_STEM)
        for i, piece in enumerate(batch.pieces_at(PLACES)[0].tolist())
        if PLACES[i]
    }

    def describe(kind: Kind, detail: int) -> tuple[ReasonKind, str]:
        if kind in nearest:
            return "word", words.slice(nearest[kind][detail], nearest[kind][detail] + 1)
        if kind in placed:
            return "neighbour", words.slice(placed[kind], placed[kind] + 1)
        if kind in (Kind.CUE, Kind.NEAR_CUE):
            return "cue", str(term.cues[detail])
        if kind == Kind.ALWAYS:
            return "prior", ""
        return "spelling", words.slice(batch.firsts[0], batch.stops[0])

    return list(map(describe, kinds_of(features).tolist(), details_of(features).tolist()))
