"""A folded model as files: JSON for its terms, and arrays for what was learnt."""

import io
import json
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Outputs, Table
from spacy_wsd.prediction.weights import Source, Weights
from spacy_wsd.text.extractors import EXTRACTORS
from spacy_wsd.text.features import FEATURE_BITS, Kind, features_of
from spacy_wsd.text.stems import NO_STEMS, Stems
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.text.vocabulary import Vocabulary

#: Covers the files' layout and whatever gives the weights their meaning: hashes and features.
FORMAT_VERSION = 2

LEXICON, WEIGHTS = FILES = ("lexicon.json", "weights.npz")


def dump_model(model: FoldedModel | None, **more: Any) -> dict[str, bytes]:
    """The content of each of `FILES`.

    more: Further values for the JSON.
    """
    header, arrays = {"format": FORMAT_VERSION, **more}, {}
    if model is not None:
        table, words, stems = model.table, model.extractor.vocabulary, model.extractor.stems
        header["features"], header["n_own_dims"] = model.extractor.name, stems.n_own_dims
        header["fitted_terms"] = [term.to_dict() for term in model.lexicon]
        header["outputs"] = [outputs[1:] for outputs in table.outputs]
        arrays = {part.name: getattr(table.weights, part.name) for part in fields(Weights)}
        # Differences, and indices into the distinct features, compress far better.
        terms, features = np.divmod(arrays.pop("keys"), np.uint64(1) << FEATURE_BITS)
        arrays["features"], ids = np.unique(features, return_inverse=True)
        arrays["terms"] = np.bincount(terms.astype(np.intp), minlength=len(model.terms))
        arrays["steps"] = np.diff(ids, prepend=0).astype(np.int32)
        arrays["sizes"] = np.diff(arrays.pop("bounds")).astype(np.uint16)
        arrays |= {"biases": table.biases, "directions": table.directions}
        arrays |= {"words": words.keys, "words_idf": words.idf, "vectors": stems.vectors}
        arrays |= {"stems": stems.vocabulary.keys, "stems_idf": stems.vocabulary.idf}
    weights = io.BytesIO()
    np.savez_compressed(weights, **arrays)
    return {
        LEXICON: json.dumps(header, separators=(",", ":")).encode(),
        WEIGHTS: weights.getvalue(),
    }


def load_model(
    header: Mapping[str, Any], weights: bytes, stop_words: Collection[str]
) -> FoldedModel:
    """Read the model that `dump_model` wrote, in this release or an earlier one."""
    lexicon = Lexicon(map(Term.from_dict, header["fitted_terms"]))
    arrays = dict(np.load(io.BytesIO(weights), allow_pickle=False))
    read = _of_format_1 if header["format"] == 1 else _of_format_2
    return FoldedModel(lexicon, *read(header, lexicon, arrays), stop_words)


def _of_format_2(header: Any, lexicon: Lexicon, arrays: Any) -> tuple[Any, Table]:
    outputs = [
        Outputs(term.sense_names, *rest)
        for term, rest in zip(lexicon, header["outputs"], strict=True)
    ]
    if any(len(each.senses) != len(each.is_informed) for each in outputs):
        raise ValueError("a sense was added or removed")
    keys = arrays["features"].take(arrays.pop("steps").cumsum())
    keys |= (np.arange(len(outputs), dtype=np.uint64) << FEATURE_BITS).repeat(arrays["terms"])
    bounds = np.append(np.int32(0), arrays["sizes"].cumsum(dtype=np.int32))
    weights = Weights(keys, bounds, arrays["slots"], arrays["values"], arrays["sources"])
    biases = arrays["biases"].reshape(sum(each.size for each in outputs), 2)
    words, stems = (Vocabulary(arrays[name], arrays[f"{name}_idf"]) for name in ("words", "stems"))
    extractor = EXTRACTORS[header["features"]](
        words, Stems(stems, arrays["vectors"], int(header["n_own_dims"]))
    )
    return extractor, Table(outputs, biases, weights, arrays["directions"])


def _of_format_1(header: Any, lexicon: Lexicon, arrays: Any) -> tuple[Any, Table]:
    """Each term had a dense table: a column for each sense's logit, then for each familiarity."""
    vocabulary, tables = Vocabulary(arrays["keys"], arrays["idf"]), []
    for i, term in enumerate(lexicon):
        k, cues = len(term.senses), features_of(Kind.CUE, range(len(term.cues)))
        features = np.append(vocabulary.features[arrays[f"{i}.columns"]], cues)
        values = np.vstack([arrays[f"{i}.weights"], arrays[f"{i}.cue_weights"]])
        slots = np.arange(2 * k).reshape(k, 2).T.ravel()
        weights = Weights.of(features[:, None], slots, values, Source.TEACHING)
        outputs = Outputs(term.sense_names, [], [True] * k, float(arrays[f"{i}.usual_size"]))
        biases = arrays[f"{i}.biases"].reshape(2, k).T
        tables.append(Table([outputs], biases, weights, np.zeros((k, 0), np.float16)))
    extractor = EXTRACTORS["presence" if header["is_paper"] else "nearness"]
    return extractor(vocabulary, NO_STEMS), Table.stack(tables)
