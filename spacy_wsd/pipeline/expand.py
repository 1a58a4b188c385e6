"""Spelling out a note's terms, after them or in their place."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.text.definitions import long_form
from spacy_wsd.text.names import name_key
from spacy_wsd.text.records import Mention

if TYPE_CHECKING:
    from spacy.tokens import Doc

_REACH = 120
_WRAPPED_LINE = 50

#: How many brackets it takes to outweigh a term of one sense, which no run would have left.
_WEIGHT_OF_SURE = 4

# What belongs to the term before it (a value, as in `BP120/80`, or a possessive), and a bracket.
_AFTER = re.compile(
    r"(?P<tail>(?:\d+(?:[./:-]\d+)*[%+]?|['’]s)(?![\w%+]|[./:-]\d))?"
    r"(?:\.?\s{0,2}[(\[](?P<bracket>(?:[^()\[\]]|\([^()]{0,300}\)){1,300})[)\]])?"
    r"(?(tail)|(?(bracket)|(?!)))"
)
_LIST_MARK = re.compile(r"\d{1,2}\)\Z")
_OPENED = re.compile(r"[(\[] ?\Z")
_CLOSED = re.compile(r"\.?\s?[)\];,]")
_ABBREVIATION = re.compile(r"\b\w*[A-Z]\w*[A-Z\d]\w*|\b[a-z]+[A-Z]\w*")
_NEW_SENTENCE = re.compile(r"[\"”')\]]*(?:[ \t]*(?:[\r\n]|\Z)|\s+(?:[\"“(]?[A-Z]|\d{1,2}[.)]\s))")
_TITLES = frozenset(["Dr", "DR", "Drs", "Mr", "Mrs", "Ms", "Prof", "St"])
_NAME = re.compile(r"[ \t]+[A-Z]")
# These words end a noun phrase's head, which takes the plural: `ranges of motion`.
_AFTER_HEAD = re.compile(r" (?:of|per|in|on|for|with|without|to|by|at|from) |,| \(|\Z")
# A dose runs on through these, whatever their letter case: `p.o. BID`.
_OF_A_DOSE = re.compile(r"\b(?:daily|a day|every|as needed|bedtime|by mouth)\b")


class Change(NamedTuple):
    """A stretch of a note, and what stands there in the expanded text.

    start, end: Its offsets in the note.
    text: What takes its place.
    """

    start: int
    end: int
    text: str
    mention: Mention


def expand(doc: "Doc", *, replace: bool = False) -> str:
    """The text, with the sense of each `ok` mention written after it in brackets.

    A mention that is spelt out there already is left as it is, and so is a note that was expanded.

    doc (Doc): A Doc that the component has annotated.
    replace (bool): Write each sense in the place of its term.
    RETURNS (str): The expanded text.
    """
    if not (hasattr(doc, "_") and doc.has_extension("mentions")):
        raise InputError(
            "Expected a Doc from a pipeline that has the informed_wsd component. Call "
            "`expand(nlp(text))`."
        )
    text = doc.text
    return with_changes(text, find_changes(text, doc._.mentions, replace=replace))


def with_changes(text: str, changes: Sequence[Change]) -> str:
    """The text after some changes, which are in order and do not overlap."""
    parts: list[str] = []
    at = 0
    for start, end, new, _ in changes:
        parts += text[at:start], new
        at = end
    return "".join([*parts, text[at:]])


def find_changes(text: str, mentions: Sequence[Mention], *, replace: bool) -> list[Change]:
    """What to change in a text, given its mentions in order."""
    changes: list[Change] = []
    inner_dot = -1  # the end of the last mention whose dot ends no sentence
    for i, end in _unwritten(text, mentions):
        mention = mentions[i]
        start, name = mention["start"], _name(mention, mention["sense"] or "")
        # A second run would take `CT angiography` for the writer's own words, and replace `CT`.
        if not replace or _holds_abbreviation(name, mention["text"]):
            gap = " " * text[end : end + 1].isalnum()
            changes.append(Change(start, end, f"{text[start:end]} ({name}){gap}", mention))
            continue
        end, is_title = mention["end"], _is_title(text, mention)
        if text[start].isupper() and (is_title or _starts_sentence(text, start, inner_dot)):
            name = name[0].upper() + name[1:] if name.split()[0].islower() else name
        if text[end - 1] == ".":
            if is_title or not _ends_sentence(text, end, mentions[i + 1 : i + 2]):
                inner_dot = end
            elif not name.endswith("."):
                name += "."
        is_joined = start > 0 and (text[start - 1].isalnum() or text[start - 1] == "%")
        before = " " * (is_joined and not (changes and changes[-1].end == start))
        after = " " * text[end : end + 1].isalnum()
        changes.append(Change(start, end, f"{before}{name}{after}", mention))
    return changes


def _unwritten(text: str, mentions: Sequence[Mention]) -> list[tuple[int, int]]:
    """Each `ok` mention that is not spelt out yet: its index, and where its bracket would go."""
    unwritten, taken, n_written = [], 0, 0
    for i, mention in enumerate(mentions):
        start, end = mention["start"], mention["end"]
        if start < taken:
            continue
        if after := _AFTER.match(text, end):
            end += len(after["tail"] or "")
            if (words := after["bracket"]) and _spells_out(words, mention):
                taken = after.end()
                n_written += any(words == _name(mention, sense) for sense in mention["scores"])
                continue
        if (sense := mention["sense"]) and not _is_written(text, mention, sense):
            taken = end
            unwritten.append((i, end))
    # Brackets change the contexts of the mentions that an earlier run left in doubt, and some
    # then seem sure. So a note is done if most terms are in our brackets, and the rest ambiguous.
    if n_written:
        left = {mentions[i]["term"]: len(mentions[i]["scores"]) for i, _ in unwritten}
        if n_written > sum(1 if n_senses > 1 else _WEIGHT_OF_SURE for n_senses in left.values()):
            return []
    return unwritten


def _spells_out(words: str, mention: Mention, *, at_end: bool = False) -> bool:
    """Whether some words are a long form of a mention, or end in one."""
    key = name_key(words)
    for sense in mention["scores"]:
        for name in map(_key, {sense, _name(mention, sense)}):
            if key.endswith(name) if at_end else key == name:
                return True
    long = long_form(mention["text"], words if at_end else f"({words}")
    return long is not None and not long.is_loose


def _is_written(text: str, mention: Mention, sense: str) -> bool:
    """Whether it is the bracket of `chest pain (CP)`, or the `cold` of `common cold`."""
    start, name = mention["start"], sense.lower()
    at = name.find(mention["text"].lower())
    if 0 <= at <= start and text[start - at : start - at + len(name)].lower() == name:
        return True
    if not (
        _CLOSED.match(text, mention["end"]) and (opened := _OPENED.search(text, start - 2, start))
    ):
        return False
    return _spells_out(text[max(start - _REACH, 0) : opened.start()], mention, at_end=True)


def _is_title(text: str, mention: Mention) -> bool:
    """Whether it is like the `Dr.` of `Dr. Smith`."""
    return mention["text"].rstrip(".") in _TITLES and bool(_NAME.match(text, mention["end"]))


def _starts_sentence(text: str, start: int, inner_dot: int) -> bool:
    left = max(start - _REACH, 0)
    before = text[left:start].rstrip(' \t"“([*•–-')
    if before.endswith(")") and (mark := _LIST_MARK.search(before)):
        before = before[: mark.start()].rstrip(" \t")
    if not before.endswith(("\n", "\r")):
        return not before or (before[-1] in ".!?" and left + len(before) != inner_dot)
    line = before.splitlines()[-1].rstrip()
    is_wrapped = len(line) >= _WRAPPED_LINE and (line[-1].islower() or line[-1] == ",")
    return not is_wrapped


def _ends_sentence(text: str, end: int, following: Sequence[Mention]) -> bool:
    """Whether the last dot of a mention is a full stop as well."""
    for mention in following:
        if mention["start"] == end + 1 and _OF_A_DOSE.search(mention["sense"] or ""):
            return text[end] != " "
    return bool(_NEW_SENTENCE.match(text, end))


def _name(mention: Mention, sense: str) -> str:
    """The sense, in the plural if the mention is its term's plural."""
    spelling = mention["text"].rstrip(".")
    if spelling[-1:] == "s" and _letters(spelling[:-1]) == _letters(mention["term"]):
        return _plural(sense)
    return sense


def _letters(spelling: str) -> str:
    return spelling.replace(".", "").casefold()


@lru_cache(maxsize=4096)
def _plural(name: str) -> str:
    from inflection import pluralize

    after = _AFTER_HEAD.search(name)
    assert after is not None
    rest, space, head = name[: after.start()].rpartition(" ")
    if head.endswith("us"):  # of which the library makes `viri`, and leaves `fetus` as it is
        head += "es"
    elif head.isalpha() or head[-1:].islower():
        head = head + "s" if head.isupper() else pluralize(head)
    return f"{rest}{space}{head}{name[after.start() :]}"


@lru_cache(maxsize=1 << 14)
def _holds_abbreviation(name: str, own: str) -> bool:
    return any(word != own for word in _ABBREVIATION.findall(name))


_key = lru_cache(maxsize=1 << 14)(name_key)
