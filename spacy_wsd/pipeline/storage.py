"""The component's saved form: JSON for what the expert entered, arrays for what was learnt."""

import io
import json
import zipfile
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter
from typing_extensions import NotRequired, TypedDict

from spacy_wsd.errors import InputError
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Outputs, Table
from spacy_wsd.prediction.weights import Source, Weights
from spacy_wsd.text.extractors import EXTRACTORS
from spacy_wsd.text.features import FEATURE_BITS, Kind, features_of
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.text.vocabulary import NO_VOCABULARY, Vocabulary

#: Covers the files' layout and whatever gives the weights their meaning: hashes and features.
FORMAT_VERSION = 2

LEXICON, WEIGHTS = FILES = ("lexicon.json", "weights.npz")

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, EOFError, OSError)
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, NotImplementedError)


class State(NamedTuple):
    """What the expert has entered, what was learnt, and whether the first has changed since."""

    lexicon: Lexicon
    model: FoldedModel | None
    is_stale: bool

    def without(self, parts: Iterable[str], other: "State") -> "State":
        """This state, with another's "lexicon" or "model" in the place of its own."""
        taken = {part: getattr(other, part) for part in {"lexicon", "model"}.intersection(parts)}
        state = self._replace(**taken)
        return state._replace(
            is_stale=self.is_stale or (not state.model and len(state.lexicon) > 0)
        )


class _SenseJSON(TypedDict):
    name: str
    kb_id: str
    use: NotRequired[int]
    synonyms: NotRequired[list[str]]
    spellings: NotRequired[list[str]]
    words: NotRequired[list[str]]
    examples: NotRequired[list[str]]


class _CueJSON(TypedDict):
    sense: str
    pattern: str | list[dict[str, Any]]
    from_highlight: bool


class _TermJSON(TypedDict):
    name: str
    senses: list[_SenseJSON]
    cues: list[_CueJSON]
    variants: list[str]
    match_case: bool | None
    match_forms: NotRequired[bool]


_TERMS = TypeAdapter(list[_TermJSON])


def dump_state(state: State) -> dict[str, bytes]:
    """The content of each of `FILES`."""
    lexicon, model, is_stale = state
    header = {"format": FORMAT_VERSION, "stale": is_stale, "terms": [t.to_dict() for t in lexicon]}
    arrays = {}
    if model is not None:
        extractor, table = model.extractor, model.table
        header["fitted_terms"] = [term.to_dict() for term in model.lexicon]
        header["features"] = extractor.name
        header["outputs"] = [outputs[1:] for outputs in table.outputs]
        arrays = {part.name: getattr(table.weights, part.name) for part in fields(Weights)}
        # Differences, and indices into the distinct features, compress far better.
        terms, features = np.divmod(arrays.pop("keys"), np.uint64(1) << FEATURE_BITS)
        arrays["features"], ids = np.unique(features, return_inverse=True)
        arrays["terms"] = np.bincount(terms.astype(np.intp), minlength=len(model.terms))
        arrays["steps"] = np.diff(ids, prepend=0).astype(np.int32)
        arrays["sizes"] = np.diff(arrays.pop("bounds"))
        arrays["biases"] = table.biases
        for name, vocabulary in (("words", extractor.vocabulary), ("stems", extractor.stems)):
            arrays[name], arrays[f"{name}_idf"] = vocabulary.keys, vocabulary.idf
    weights = io.BytesIO()
    np.savez_compressed(weights, **arrays)  # type: ignore[arg-type]
    return {LEXICON: json.dumps(header).encode(), WEIGHTS: weights.getvalue()}


def load_state(files: Mapping[str, bytes], where: str, stop_words: Collection[str]) -> State:
    """Read what `dump_state` wrote, in this release or an earlier one."""
    damaged = LEXICON
    try:
        header = json.loads(files[LEXICON])
        if header["format"] > FORMAT_VERSION:
            raise InputError(
                f"{where} was saved in format {header['format']}, and this release of spacy-wsd "
                f"reads formats up to {FORMAT_VERSION}. Upgrade spacy-wsd."
            )
        lexicon, is_stale, model = _lexicon(header["terms"]), bool(header["stale"]), None
        if "fitted_terms" in header:
            fitted, damaged = _lexicon(header["fitted_terms"]), WEIGHTS
            arrays = dict(np.load(io.BytesIO(files[WEIGHTS]), allow_pickle=False))
            damaged = f"{LEXICON} or {WEIGHTS}"
            read = _model_of_format_1 if header["format"] == 1 else _model
            model = FoldedModel(fitted, *read(header, fitted, arrays), stop_words)
        return State(lexicon, model, is_stale)
    except InputError:
        raise
    except (*_DAMAGE, *_DAMAGED_ARCHIVE):
        raise InputError(
            f"{where} is damaged or incomplete: {damaged} is not as it was saved. Copy the "
            "pipeline again, or train it again. To change senses or cues, train with a new table."
        ) from None


def _lexicon(data: Any) -> Lexicon:
    terms = [Term.from_dict(term) for term in _TERMS.validate_python(data)]  # type: ignore[arg-type]
    for term in terms:
        if not all(map(str.strip, term.spellings)) or not term.senses:
            raise ValueError("a term lacks a spelling or a sense")
        if term.cues and not {cue.sense for cue in term.cues} <= set(term.sense_names):
            raise ValueError("a cue has no sense")
    return Lexicon(terms)


def _model(header: Any, lexicon: Lexicon, arrays: Any) -> tuple[Any, Table]:
    outputs = [
        Outputs(term.sense_names, [*map(str, rivals)], is_informed, float(size))
        for term, (rivals, is_informed, size) in zip(lexicon, header["outputs"], strict=True)
    ]
    if any(len(each.senses) != len(each.is_informed) for each in outputs):
        raise ValueError("a sense was added or removed")
    terms = np.arange(len(outputs), dtype=np.uint64).repeat(arrays["terms"])
    keys = terms << FEATURE_BITS | arrays["features"][arrays["steps"].cumsum()]
    bounds = np.append(0, arrays["sizes"].cumsum()).astype(np.int32)
    weights = Weights(keys, bounds, arrays["slots"], arrays["values"], arrays["sources"])
    biases = arrays["biases"].reshape(sum(each.size for each in outputs), 2)
    vocabularies = (Vocabulary(arrays[name], arrays[f"{name}_idf"]) for name in ("words", "stems"))
    return EXTRACTORS[header["features"]](*vocabularies), Table(outputs, biases, weights)


def _model_of_format_1(header: Any, lexicon: Lexicon, arrays: Any) -> tuple[Any, Table]:
    """Each term had a dense table: a column for each sense's logit, then for each familiarity."""
    vocabulary, tables = Vocabulary(arrays["keys"], arrays["idf"]), []
    for i, term in enumerate(lexicon):
        cues = features_of(Kind.CUE, range(len(term.cues)))
        features = np.append(vocabulary.features[arrays[f"{i}.columns"]], cues)
        values = np.vstack([arrays[f"{i}.weights"], arrays[f"{i}.cue_weights"]])
        slots = np.arange(2 * len(term.senses)).reshape(-1, 2).T.ravel()
        weights = Weights.of(features[:, None], slots, values, Source.TEACHING)
        size = float(arrays[f"{i}.usual_size"])
        outputs = Outputs(term.sense_names, [], [True] * len(term.senses), size)
        tables.append(Table([outputs], arrays[f"{i}.biases"].reshape(2, -1).T, weights))
    extractor = EXTRACTORS["presence" if header["is_paper"] else "nearness"]
    return extractor(vocabulary, NO_VOCABULARY), Table.stack(tables)
