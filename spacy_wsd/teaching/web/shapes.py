"""What the learner knows, as the JSON that the page draws. Offsets count code points."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from spacy_wsd.teaching.asking.browsing import CuePreview, Hit
from spacy_wsd.teaching.asking.review import Line
from spacy_wsd.teaching.asking.scheduling import Progress
from spacy_wsd.teaching.audit.audit import Mistake
from spacy_wsd.teaching.audit.report import AuditReport
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.actions import Action
from spacy_wsd.teaching.workspace.notes import Excerpt
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.highlights import ANY_NUMBER
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import Cue, Term

Json = dict[str, Any]

_SNIPPET_REACH = 70
_LINE_REACH = 120
_MOST_CONFLICTS = 5


def card(question: Question, opinions: list[Action], who: str) -> Json:
    """A question, with no suggestion, and the answers that it has already."""
    own = [each for each in opinions if each.is_given or each.who == who]
    return excerpt(Excerpt.of(question.context)) | {
        "term": question.term,
        "key": str(question.key),
        "is_audit": question.is_audit,
        "is_unfamiliar": question.reason == "unfamiliar",
        "earlier": action(own[-1]) if own else None,
        "others": [action(each) for each in opinions if each not in own],
        "seen": max((each.question.seen for each in opinions if each.question), default=None),
    }


def excerpt(shown: Excerpt) -> Json:
    names = "text", "start", "end", "note_id"
    cuts = {"is_cut_before": shown.is_cut_before, "is_cut_after": shown.is_cut_after}
    return {name: getattr(shown.context, name) for name in names} | cuts


def line(shown: Line) -> Json:
    """A row of the grid."""
    text, start, end = shown.question.text, shown.question.start, shown.question.end
    return {
        "key": str(shown.question.key),
        "before": text[max(start - _LINE_REACH, 0) : start],
        "mention": text[start:end],
        "after": text[end : end + _LINE_REACH],
        "senses": shown.senses,
        "is_unfamiliar": shown.question.reason == "unfamiliar",
    }


def snippet(question: Question, match: tuple[int, int] | None = None) -> Json:
    """A line around a mention and some matched words, as pairs of text and role."""
    text, mention = question.text, (question.start, question.end)
    cuts = sorted({*mention, *(match or ())})
    left, right = max(cuts[0] - _SNIPPET_REACH, 0), cuts[-1] + _SNIPPET_REACH
    before, after = text[left : cuts[0]], text[cuts[-1] : right]
    parts = [[re.sub(r"^\S*\s", "… ", before) if left else before, ""]]
    for start, end in pairwise(cuts):
        if mention[0] <= start < mention[1]:
            parts.append([text[start:end], "mention"])
        elif match and match[0] <= start < match[1]:
            parts.append([text[start:end], "match"])
        elif len(gap := text[start:end]) > 2 * _SNIPPET_REACH:
            parts.append([f"{gap[:_SNIPPET_REACH]} … {gap[-_SNIPPET_REACH:]}", ""])
        else:
            parts.append([gap, ""])
    parts.append([re.sub(r"\s\S*$", " …", after) if right < len(text) else after, ""])
    return {"term": question.term, "key": str(question.key), "parts": parts}


def hit(found: Hit) -> Json:
    answer = {"sense": found.sense, "is_skipped": found.is_skipped}
    return snippet(found.question, found.match) | answer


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
        "n_lines": done.n_lines,
        "n_corrected": done.n_corrected,
        "can_undo": not done.is_given,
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


def term_row(progress: Progress) -> Json:
    return {
        "name": progress.term,
        "n_mentions": progress.n_mentions,
        "n_answers": progress.n_answers,
        "n_skipped": progress.n_skipped,
        "n_open": progress.n_open,
        "is_settled": progress.is_settled,
    }


def term(listed: Term, progress: Progress) -> Json:
    return term_row(progress) | {
        "senses": [
            {"name": s.name, "kb_id": s.kb_id, "n_answers": progress.answers.get(s.name, 0)}
            for s in listed.senses
        ],
        "cues": list(map(cue, listed.cues)),
    }


def blind_term(listed: Term) -> Json:
    """A term with nothing that hints at what the model would say."""
    return {"name": listed.name, "senses": [{"name": name} for name in listed.sense_names]}


def audit(report: AuditReport, *, in_full: bool = False) -> Json:
    """Until an audit ends, a figure would tell whether the model agreed with the last answer."""
    shown = {
        "n_drawn": report.n_drawn,
        "n_open": report.n_open,
        "is_under_way": report.is_under_way,
    }
    if not report.is_under_way:
        shown |= (report if in_full else replace(report, terms={}, precision={})).to_dict()
    return shown


def mistake(wrong: Mistake) -> Json:
    said = {"predicted": wrong.pick.predicted, "is_answered": wrong.pick.is_answered}
    return snippet(wrong.question) | said | {"sense": wrong.sense}


def unknown_form(name: str, n_mentions: int, examples: list[Context]) -> Json:
    lines = [snippet(Question(name, context)) for context in examples]
    return {"name": name, "n_mentions": n_mentions, "examples": lines}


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
        case [("LOWER", {"REGEX": str(regex)})] if ANY_NUMBER in regex:
            words = (
                regex[1:-1].removesuffix(r"\.?").replace(ANY_NUMBER, "[number]").replace("\\", "")
            )
        case _:
            words = "[" + ", ".join(f"{name} {value}" for name, value in tests.items()) + "]"
    return {"": words, "?": f"({words})", "!": f"not {words}"}.get(repeats, f"{words}{repeats}")
