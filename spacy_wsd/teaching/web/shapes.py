"""What the learner knows, as the JSON that the page draws. Offsets count code points."""

import re
from typing import Any

from spacy_wsd.teaching.asking.browsing import CuePreview, Hit
from spacy_wsd.teaching.asking.scheduling import Progress
from spacy_wsd.teaching.audit.audit import AuditReport
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.actions import Action
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import Cue, Term

Json = dict[str, Any]

_SNIPPET_REACH = 70
_MOST_CONFLICTS = 5
_ANY_NUMBER = r"\d+(?:[.,]\d+)*"  # as a highlight's cue has it, in a word such as 37.5C


def card(question: Question, earlier: Action | None) -> Json:
    """A question, with no suggestion. `earlier` is the answer that it has already."""
    return {
        "term": question.term,
        "key": str(question.key),
        "text": question.text,
        "start": question.start,
        "end": question.end,
        "note_id": question.note_id,
        "is_audit": question.is_audit,
        "is_unfamiliar": question.reason == "unfamiliar",
        "earlier": earlier and action(earlier),
    }


def snippet(question: Question, match: tuple[int, int] | None = None) -> Json:
    """A line around a mention and the words that were searched for, as pairs of text and role."""
    text, marked = question.text, [(question.start, question.end, "mention")]
    if match and (match[1] <= question.start or match[0] >= question.end):
        marked = sorted([*marked, (*match, "match")])
    left, right = max(marked[0][0] - _SNIPPET_REACH, 0), marked[-1][1] + _SNIPPET_REACH
    before = text[left : marked[0][0]]
    parts = [[re.sub(r"^\S*\s", "… ", before) if left else before, ""]]
    for (start, end, role), following in zip(marked, [*marked[1:], None], strict=True):
        gap = text[end : following[0] if following else right]
        if not following and right < len(text):
            gap = re.sub(r"\s\S*$", " …", gap)
        elif len(gap) > 2 * _SNIPPET_REACH:
            gap = f"{gap[:_SNIPPET_REACH]} … {gap[-_SNIPPET_REACH:]}"
        parts += [[text[start:end], role], [gap, ""]]
    return {"term": question.term, "key": str(question.key), "parts": parts}


def hit(found: Hit) -> Json:
    return snippet(found.question, found.match) | {"sense": found.sense}


def action(done: Action) -> Json:
    return {
        "number": done.number,
        "term": done.term,
        "kind": done.kind,
        "who": done.who,
        "at": done.at.isoformat(),
        "sense": done.sense,
        "new_name": done.new_name,
        "cue": done.pattern and in_words(done.pattern),
        "highlights": done.highlights,
        "mention": done.question and snippet(done.question),
    }


def cue(known: Cue) -> Json:
    return {
        "sense": known.sense,
        "pattern": known.pattern,
        "text": in_words(known.pattern),
        "from_highlight": known.from_highlight,
    }


def preview(tried: CuePreview) -> Json:
    return cue(Cue(tried.sense, tried.pattern)) | {
        "n_fires": tried.n_fires,
        "n_pool": tried.n_pool,
        "n_agreeing": tried.n_agreeing,
        "n_conflicts": len(tried.conflicts),
        "hits": list(map(hit, tried.hits)),
        "conflicts": list(map(hit, tried.conflicts[:_MOST_CONFLICTS])),
    }


def term(listed: Term, progress: Progress) -> Json:
    return {
        "name": listed.name,
        "n_mentions": progress.n_mentions,
        "n_answers": progress.n_answers,
        "n_open": progress.n_open,
        "is_settled": progress.is_settled,
        "senses": [
            {"name": s.name, "kb_id": s.kb_id, "n_answers": progress.answers.get(s.name, 0)}
            for s in listed.senses
        ],
        "cues": list(map(cue, listed.cues)),
    }


def audit(report: AuditReport) -> Json:
    return {
        "accuracy": report.accuracy and report.accuracy._asdict(),
        "precision": [
            {"term": name, "sense": sense, **estimate._asdict()}
            for name, senses in report.precision.items()
            for sense, estimate in senses.items()
        ],
        "n_drawn": report.n_drawn,
        "n_open": report.n_open,
        "n_skipped": report.n_skipped,
        "covered": report.covered,
        "stale": report.stale,
    }


def in_words(pattern: Pattern) -> str:
    """A cue as a clinician would read it, such as `[number] degrees`."""
    if isinstance(pattern, str):
        return pattern
    return " ".join(filter(None, map(_token_in_words, pattern)))


def _token_in_words(token: dict[str, Any]) -> str:
    tests = {name.upper(): value for name, value in token.items()}
    repeats = tests.pop("OP", "")
    match list(tests.items()):
        case []:
            words = "[any word]"
        case [("IS_SPACE", True)]:
            return ""
        case [("LIKE_NUM", True)]:
            words = "[number]"
        case [("LOWER" | "ORTH" | "TEXT" | "NORM" | "LEMMA", str(word))]:
            words = word
        case [("LOWER" | "ORTH" | "TEXT" | "NORM" | "LEMMA", {"IN": list(choices)})]:
            words = "/".join(choices)
        case [("LOWER", {"REGEX": str(regex)})] if _ANY_NUMBER in regex:
            words = regex[1:-1].replace(_ANY_NUMBER, "[number]").replace("\\", "")
        case _:
            words = "[" + ", ".join(f"{name} {value}" for name, value in tests.items()) + "]"
    return {"": words, "?": f"({words})", "!": f"not {words}"}.get(repeats, f"{words}{repeats}")
