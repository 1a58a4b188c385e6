"""Taking one decision apart. The model is linear, so the parts add up to it."""

from typing import Literal, TypedDict

import numpy as np

from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Evidence
from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.cues import DocSource
from spacy_wsd.text.features import PLACES
from spacy_wsd.text.finder import Found
from spacy_wsd.text.words import Words

Kind = Literal["cue", "word", "neighbour", "spelling", "definition", "prior"]


class Reason(TypedDict):
    """A part of the log-odds of the top sense against the next.

    `sense` is the one of those two that it speaks for, and `weight` is positive for the top one.
    """

    kind: Kind
    text: str
    sense: str
    weight: float


def explain(model: FoldedModel, words: Words, mention: Found, docs: DocSource) -> list[Reason]:
    """The reasons for one mention's top sense, strongest first. One sense alone needs none."""
    term, _, evidence = next(model.evidence(words, [mention], docs))
    if len(term.senses) < 2:
        return []
    table = model.tables[term.name]
    prediction = table.predict(evidence)
    best, second = np.argsort(-prediction.probabilities[0], kind="stable")[:2]
    if prediction.is_overruled[0]:
        evidence = evidence._replace(rows=evidence.near_rows, cues=evidence.near_cues)
    contrast = np.zeros(len(table.biases))
    contrast[[best, second]] = 1, -1

    weights = table.weights_of(evidence.rows.indices, evidence.rows.shape[1]) @ contrast
    features = _describe(model, words, mention, evidence)
    parts: dict[tuple[Kind, str], float] = {("prior", ""): float(table.biases @ contrast)}
    for feature, weight in zip(features, weights * evidence.rows.data, strict=True):
        parts[feature] = parts.get(feature, 0) + weight
    for cue, weight in zip(term.cues, table.cue_weights @ contrast * evidence.cues[0], strict=True):
        parts["cue", str(cue)] = parts.get(("cue", str(cue)), 0) + weight
    if (defined := prediction.definition_weights[0]).any():
        parts["definition", term.senses[defined.argmax()].name] = defined[best] - defined[second]
    return [
        Reason(kind=kind, text=text, sense=term.senses[best if w > 0 else second].name, weight=w)
        for (kind, text), weight in sorted(parts.items(), key=lambda part: -abs(part[1]))
        if (w := float(weight))
    ]


def _describe(
    model: FoldedModel, words: Words, mention: Found, evidence: Evidence
) -> list[tuple[Kind, str]]:
    """Name each of the mention's features, by the words of its own note."""
    vocabulary = model.extractor.vocabulary
    batch = MentionBatch.from_found(words, [mention])
    pieces = np.arange(batch.lefts[0], batch.rights[0])
    pieces = pieces[np.argsort(-np.abs(pieces - batch.firsts[0]))]
    nearest = dict(zip(vocabulary.ids(words, pieces).tolist(), pieces.tolist(), strict=True))
    placed = batch.pieces_at(PLACES)[0]
    features: list[tuple[Kind, str]] = []
    for column in evidence.rows.indices.tolist():
        block, word = divmod(column, max(len(vocabulary), 1))
        if column < len(vocabulary):
            features.append(("word", words.slice(nearest[word], nearest[word] + 1)))
        elif len(vocabulary) and block <= len(PLACES) and PLACES[block - 1]:
            features.append(("neighbour", words.slice(placed[block - 1], placed[block - 1] + 1)))
        else:
            features.append(("spelling", words.slice(batch.firsts[0], batch.stops[0])))
    return features
