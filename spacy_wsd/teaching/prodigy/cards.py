"""Questions as Prodigy's cards. No card has an `html` key, so notes and names stay text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.prodigy import (
    FORMAT_VERSION,
    MOST_HIGHLIGHTS,
    Answer,
    Answers,
    is_answer,
    read_answer,
)
from spacy_wsd.teaching.questions import OTHER, Question
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Term
from spacy_wsd.text.words import Words
from spacy_wsd.training.sampler import stable_hash

Card = dict[str, Any]

#: The label of a highlight.
EVIDENCE = "EVIDENCE"

_MENTION_STYLE = {"fontWeight": "bold", "color": "#ffffff", "background": "#1f5fa8"}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def make_card(question: Question, term: Term, **kept: Any) -> Card:
    """The task that asks a question. It shows no suggestion.

    kept: More values for the card's `wsd` key, which is stored but not shown.
    """
    options = {name: name for name in term.sense_names if name != NONE}
    options[NONE] = "Not this term"
    card: Card = {"text": question.text}
    if question.is_audit:
        options.setdefault(OTHER, "A sense that is not listed")
        # A browser may count an emoji as two characters, and would then mark the wrong word.
        card["text"] = _ASTRAL.sub("\ufffd", question.text)
        card["spans"] = [{"start": question.start, "end": question.end}]
    else:
        card["tokens"] = list(_tokens(question))
    # Prodigy's own hashes would merge two mentions of one text, and change with the options.
    number = stable_hash(question.key, question.is_audit) % 2**32 - 2**31
    return card | {
        "options": [{"id": name, "text": text} for name, text in options.items()],
        "meta": {"note": question.note_id} if question.note_id else {},
        "wsd": {
            "version": FORMAT_VERSION,
            "question": question.to_dict(),
            **kept,
        },
        "_input_hash": number,
        "_task_hash": number,
    }


def check_answer(row: Mapping[str, Any]) -> None:
    """Refuse an accepted card from which something would be lost, while it can be put right."""
    if row.get("answer") != "accept":
        return
    answer = read_answer(row, "The card")
    if answer.label is None:
        raise InputError("Choose one sense. If you cannot tell, ignore the card.")
    if not answer.is_audit and len(answer.highlights) < len(row.get("spans") or ()):
        raise InputError(
            f"Mark only the few words that tell the sense: at most {MOST_HIGHLIGHTS} highlights, "
            f"each a word or phrase of at most {MAX_PHRASE_LENGTH} characters."
        )


def last_answers(rows: Iterable[Mapping[str, Any]], dataset: str) -> list[Answer]:
    """The answers that stand in a dataset. Rows of other recipes are passed over."""
    answers = Answers()
    for number, row in enumerate(rows, 1):
        if is_answer(row):
            answers.add(read_answer(row, f"Dataset {dataset!r}, row {number}"))
    return list(answers.values())


def _tokens(question: Question) -> Iterator[dict[str, Any]]:
    """Cut the text as cues do, so that the `RA` of `98%RA` is a token. Line breaks are tokens."""
    text, words = question.text, Words([question.text])
    cuts = {0, question.start, question.end, len(text)}
    cuts.update(words.starts[:-1].tolist(), words.ends[:-1].tolist())
    pieces = [(i, j) for i, j in pairwise(sorted(cuts)) if text[i:j] != " "]
    follows = [start for start, _ in pieces[1:]] + [len(text)]
    for id, ((start, end), following) in enumerate(zip(pieces, follows, strict=True)):
        token = {"id": id, "text": text[start:end], "start": start, "end": end}
        token["ws"] = following > end
        if question.start <= start < question.end:
            token["style"] = _MENTION_STYLE
        yield token
