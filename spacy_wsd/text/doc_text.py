"""The text of a Doc, several times faster than `doc.text` gives it."""

import numpy as np
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

_MOST_CACHED = 300_000
_SPACE = 0x9E3779B97F4A7C15


class TextCache:
    """Remembers the text of each token type. It is bounded, and a pickle of it is empty."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}

    def __reduce__(self) -> tuple:
        return TextCache, ()

    def __call__(self, doc: Doc) -> str:
        tokens = np.asarray(doc.to_array([ORTH, SPACY]), np.uint64)
        keys = (tokens[:, 0] ^ (tokens[:, 1] * np.uint64(_SPACE))).tolist()
        if len(self._texts) > _MOST_CACHED:
            self._texts = {}
        known = self._texts
        texts: list = list(map(known.get, keys))
        i = 0
        for _ in range(texts.count(None)):
            i = texts.index(None, i)
            texts[i] = known[keys[i]] = doc[i].text_with_ws
        return "".join(texts)
