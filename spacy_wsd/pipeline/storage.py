"""The component's saved form: JSON for what the expert entered, arrays for what was learnt."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.model.recipe import METHODS
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Table
from spacy_wsd.text.features import Vocabulary
from spacy_wsd.text.terms import Lexicon, Term

#: Covers the files' layout and whatever gives the weights their meaning: hashes and features.
FORMAT_VERSION = 1

FILES = ("lexicon.json", "weights.npz")


class State(NamedTuple):
    """What the expert has entered, what was learnt, and whether the first has changed since."""

    lexicon: Lexicon
    model: FoldedModel | None
    is_stale: bool


def dump_state(state: State) -> dict[str, bytes]:
    """The content of each of `FILES`."""
    lexicon, model, is_stale = state
    header = {"format": FORMAT_VERSION, "stale": is_stale, "terms": [t.to_dict() for t in lexicon]}
    arrays = {}
    if model is not None:
        header["fitted_terms"] = [term.to_dict() for term in model.lexicon]
        header["is_paper"] = model.recipe.is_paper
        arrays = {"keys": model.extractor.vocabulary.keys, "idf": model.extractor.vocabulary.idf}
        for i, term in enumerate(model.lexicon):
            for part in fields(Table):
                arrays[f"{i}.{part.name}"] = getattr(model.tables[term.name], part.name)
    weights = io.BytesIO()
    np.savez_compressed(weights, **arrays)  # type: ignore[arg-type]
    return dict(
        zip(FILES, (json.dumps(header, indent=1).encode(), weights.getvalue()), strict=True)
    )


def load_state(files: Mapping[str, bytes], where: str) -> State:
    """Read what `dump_state` wrote."""
    try:
        header = json.loads(files[FILES[0]])
        if header["format"] > FORMAT_VERSION:
            raise InputError(
                f"{where} was saved in format {header['format']}, and this release of spacy-wsd "
                f"reads formats up to {FORMAT_VERSION}. Upgrade spacy-wsd."
            )
        model = None
        if "fitted_terms" in header:
            arrays = np.load(io.BytesIO(files[FILES[1]]), allow_pickle=False)
            fitted = Lexicon(map(Term.from_dict, header["fitted_terms"]))
            tables = {
                term.name: Table(*(arrays[f"{i}.{part.name}"] for part in fields(Table)))
                for i, term in enumerate(fitted)
            }
            recipe = METHODS["wang2018.v1" if header["is_paper"] else "informed.v1"]
            model = FoldedModel(fitted, Vocabulary(arrays["keys"], arrays["idf"]), tables, recipe)
        return State(Lexicon(map(Term.from_dict, header["terms"])), model, header["stale"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            f"{where} is damaged or incomplete. Copy the pipeline again, or train it again."
        ) from None
