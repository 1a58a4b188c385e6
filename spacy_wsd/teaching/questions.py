"""A mention as it is put to an expert, and how copies of one are told."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, Literal

from spacy_wsd.errors import InputError
from spacy_wsd.model.selection import Motive
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.definitions import Definitions

#: Why a mention is shown: the method's motive, an audit, or by request.
QuestionReason = Motive | Literal["audit", "chosen"]

#: In an audit, the answer for a sense that is not listed. It counts as an error of the model.
OTHER = "OTHER"

_FIELDS = [each.name for each in fields(Context)]
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)|\n")
_WORD = re.compile(r"\w+")
_REACH = 300
_FEWEST_WORDS = 2
_WORDS_AROUND = 6


@dataclass(frozen=True)
class Question:
    """One mention in its context. It carries no suggestion.

    index: Its place in the term's present pool, or None if it is not in the pool.
    seen: If the mention's answers came with it, the number of the latest action by then. An answer
        to it corrects those of other experts. Otherwise, one that differs disputes them.
    """

    term: str
    context: Context = field(repr=False)
    index: int | None = field(default=None, compare=False)
    reason: QuestionReason = field(default="chosen", compare=False)
    seen: int = field(default=0, compare=False)

    @property
    def text(self) -> str:
        """The stretch of the note around the mention."""
        return self.context.text

    @property
    def start(self) -> int:
        """Where the mention begins in `text`."""
        return self.context.start

    @property
    def end(self) -> int:
        """Where the mention ends in `text`."""
        return self.context.end

    @property
    def note_id(self) -> str | None:
        return self.context.note_id

    @property
    def key(self) -> int:
        """Names the mention for good. It has 63 bits, so give it to JavaScript as a string."""
        return self.context.key

    @property
    def is_audit(self) -> bool:
        return self.reason == "audit"

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. They are all that an answer needs, even once the pool has changed."""
        return {"term": self.term, "reason": self.reason, **context_to_dict(self.context)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Question":
        """Read what `to_dict` gave."""
        try:
            context = context_from_dict(data)
            if 0 <= context.start < context.end <= len(context.text) and context.spelling.strip():
                return cls(data["term"], context, reason=data["reason"])
        except (KeyError, TypeError, ValueError, AttributeError):
            pass
        raise InputError("This is not a whole question. Pass what `Question.to_dict` gave.")


def context_to_dict(context: Context) -> dict[str, Any]:
    """A context as JSON values. Its hashes are strings, since JavaScript would round them."""
    own, others = context.definitions
    data = {name: getattr(context, name) for name in _FIELDS}
    hashes = {"key": str(context.key), "source": str(context.source)}
    return data | hashes | {"definitions": [own, list(others)]}


def context_from_dict(data: Mapping[str, Any]) -> Context:
    own, others = data["definitions"]
    values = {name: data[name] for name in _FIELDS}
    values.update(key=int(data["key"]), source=int(data["source"]))
    values.update(definitions=Definitions(own, tuple(others)))
    return Context(**values)


@lru_cache(maxsize=1024)
def wording(context: Context) -> int:
    """A hash that copies of a mention share, within one process: that of its sentence.

    A sentence as short as `On RA.` says too little, so the words around it must agree as well.
    """
    before = context.text[max(context.start - _REACH, 0) : context.start].lower()
    after = context.text[context.end : context.end + _REACH].lower()
    left = _WORD.findall(_SENTENCE_END.split(before)[-1])
    right = _WORD.findall(_SENTENCE_END.split(after, maxsplit=1)[0])
    if len(left) + len(right) < _FEWEST_WORDS:
        left, right = _WORD.findall(before)[-_WORDS_AROUND:], _WORD.findall(after)[:_WORDS_AROUND]
    return hash((*left, context.spelling, None, *right))
