"""The component's saved form: what the expert entered, beside the model."""

import json
import zipfile
import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.prediction.files import FORMAT_VERSION, LEXICON, WEIGHTS, dump_model, load_model
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.text.terms import Lexicon, Term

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


def dump_state(state: State) -> dict[str, bytes]:
    """The content of each of the component's files."""
    terms = [term.to_dict() for term in state.lexicon]
    return dump_model(state.model, stale=state.is_stale, terms=terms)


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
        _check([*header["terms"], *header.get("fitted_terms", ())])
        lexicon, is_stale = Lexicon(map(Term.from_dict, header["terms"])), bool(header["stale"])
        if "fitted_terms" not in header:
            return State(lexicon, None, is_stale)
        damaged = f"{WEIGHTS}, or the terms in {LEXICON},"
        return State(lexicon, load_model(header, files[WEIGHTS], stop_words), is_stale)
    except InputError:
        raise
    except (*_DAMAGE, *_DAMAGED_ARCHIVE):
        raise InputError(
            f"{where} is damaged or incomplete: {damaged} is not as it was saved. Copy the "
            "pipeline again, or train it again. To change senses or cues, train with a new table."
        ) from None


def _check(terms: Iterable[Any]) -> None:
    """Raise for what an edit by hand may leave, and what would fail on some later note."""
    for term in terms:
        senses = [sense["name"] for sense in term["senses"]]
        if not (senses and all(map(str.strip, [term["name"], *senses, *term["variants"]]))):
            raise ValueError("a term lacks a spelling or a sense")
        for cue in term["cues"]:
            if cue["sense"] not in senses:
                raise ValueError("a cue has no sense")
            tokens = cue["pattern"] or [None]
            if not (isinstance(tokens, str) or all(isinstance(token, dict) for token in tokens)):
                raise ValueError("a cue has no pattern")
