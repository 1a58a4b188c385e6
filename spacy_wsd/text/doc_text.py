"""The text of a Doc, several times faster than `doc.text` gives it."""

from threading import Lock

import numpy as np
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

_N_SLOTS = 1 << 18
# The ids of spaCy's own symbols are consecutive, so a space must add more than 1.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class TextCache:
    """Remembers the text of token types, each in one of a fixed number of slots.

    It holds words of notes, so a pickle of it is empty.
    """

    def __init__(self) -> None:
        self._keys = np.zeros(_N_SLOTS, np.uint64)
        self._texts = np.empty(_N_SLOTS, object)
        self._lock = Lock()

    def __reduce__(self) -> tuple:
        return TextCache, ()

    def __call__(self, doc: Doc) -> str:
        tokens = np.asarray(doc.to_array([ORTH, SPACY]), np.uint64)
        keys = tokens[:, 0] + tokens[:, 1] * _MIXER
        slots = keys.view(np.int64) & (_N_SLOTS - 1)
        with self._lock:
            texts = self._texts.take(slots).tolist()
            for i in (self._keys.take(slots) != keys).nonzero()[0].tolist():
                (orth, space), slot = tokens[i].tolist(), slots[i]
                texts[i] = self._texts[slot] = doc.vocab.strings[orth] + " " * space
                self._keys[slot] = keys[i]
        return "".join(texts)
