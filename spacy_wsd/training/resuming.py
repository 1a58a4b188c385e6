"""An earlier model as the prior: what it has learnt is carried into the next one's table."""

from dataclasses import replace

import numpy as np

from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Table
from spacy_wsd.prediction.weights import Source, Weights
from spacy_wsd.text.features import Kind, details_of, features_of, kinds_of
from spacy_wsd.text.stems import Stems
from spacy_wsd.text.terms import Lexicon, Term


def joint_lexicon(earlier: FoldedModel, lexicon: Lexicon) -> Lexicon:
    """The model's terms, senses and cues, which labels may have brought, and those added since."""
    joint = earlier.lexicon.copy()
    for term in lexicon:
        joint.absorb(term)
    return joint


def carry(earlier: FoldedModel, term: Term, prior: Table, *, with_notes: bool) -> Table:
    """The prior of one term, plus what the earlier model learnt of it.

    with_notes: Whether to carry what unlabelled notes taught it, too.
    """
    old, table = earlier.lexicon[term.name], earlier.table_of(term.name)
    [old_outputs], [outputs], weights = table.outputs, prior.outputs, table.weights
    places = {name: i for i, name in enumerate(outputs.rivals, len(outputs.senses))}
    places |= {name: i for i, sense in enumerate(term.senses) for name in sense.synonyms}
    places |= {name: i for i, name in enumerate(outputs.senses)}
    moves = np.array([places.get(name, -1) for name in (*old_outputs.senses, *old_outputs.rivals)])

    features, kinds = weights.features, kinds_of(weights.features)
    is_cue = (kinds == Kind.CUE) | (kinds == Kind.NEAR_CUE)
    is_kept = (weights.sources == Source.TEACHING) & (kinds < Kind.STEM)
    is_kept |= (weights.sources == Source.NOTES) & with_notes
    cues = np.array(carried_cues(old, term), np.intp)[details_of(features[is_cue])]
    features[is_cue] = features_of(kinds[is_cue], cues.clip(min=0))
    is_kept[is_cue] &= cues >= 0
    senses, scores = np.divmod(weights.slots, 2)
    values = weights.values * (is_kept & (moves[senses] >= 0))
    learnt = Weights.of(features, 2 * moves[senses] + scores, values, weights.sources)

    if with_notes and prior.directions.size:
        adapted = table.directions[:, earlier.extractor.stems.n_own_dims :]
        moved = np.zeros((outputs.size, adapted.shape[1]))
        moved[moves[moves >= 0]] = adapted[moves >= 0]
        prior = prior.with_directions(moved)
    biases, is_informed = prior.biases.copy(), list(outputs.is_informed)
    for i, place in enumerate(moves[: len(old_outputs.senses)]):
        if 0 <= place < len(is_informed) and old_outputs.is_informed[i]:
            biases[place], is_informed[place] = table.biases[i], True
    outputs = outputs._replace(is_informed=is_informed, usual_size=old_outputs.usual_size)
    return replace(
        prior, outputs=[outputs], biases=biases, weights=Weights.join([prior.weights, learnt])
    )


def carried_stems(earlier: Stems, stems: Stems) -> Stems:
    """The prior's stems, with the vectors that the earlier model had from its notes."""
    rows = earlier.padded_vectors[earlier.vocabulary.find(stems.vocabulary.keys)]
    joined = np.hstack([stems.vectors, rows[:, earlier.n_own_dims :]], dtype=np.float16)
    return replace(stems, vectors=joined)


def carried_cues(old: Term, term: Term) -> list[int]:
    """The index that each of a term's earlier cues has now, or -1."""
    places = {term.identity(cue): i for i, cue in enumerate(term.cues)}
    return [places.get(term.identity(cue), -1) for cue in old.cues]
