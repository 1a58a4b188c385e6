"""What experts have said of single mentions, which overrules the pipeline."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, cast

from spacy_wsd.text.records import NONE, Mention, Record
from spacy_wsd.text.terms import Lexicon


class _Answered(NamedTuple):
    note_id: str
    context: str
    offset: int
    mention: Mention


class ExpertAnswers:
    """The answers that stand in a workspace.

    One is for a note that has its id and holds its context, or else whose whole text that is.

    records (Iterable[dict]): As `ActiveLearner.export_answers` gives them.
    """

    def __init__(self, records: Iterable[Mapping[str, Any]], lexicon: Lexicon) -> None:
        self._by_id: dict[str, list[_Answered]] = defaultdict(list)
        self._by_text: dict[str, list[_Answered]] = defaultdict(list)
        for record in records:
            for span in (span for span in record["spans"] if "label" in span):
                mention = _mention(record["text"], span, lexicon)
                answered = _Answered(record["id"], record["text"], record.get("offset", 0), mention)
                self._by_id[answered.note_id].append(answered)
                self._by_text[answered.context.strip()].append(answered)

    def overrule(self, record: Record, mentions: list[Mention]) -> list[Mention]:
        """A note's mentions, with the experts' in the place of those that they overlap."""
        text, given = record["text"], {}
        copies = self._by_text.get(text.strip(), [])
        for _, context, offset, mention in (*copies, *self._by_id.get(record.get("id", ""), [])):
            if (at := offset if text.startswith(context, offset) else text.find(context)) >= 0:
                start, end = mention["start"] + at, mention["end"] + at
                given[start, end] = cast(Mention, {**mention, "start": start, "end": end})
        if not given:
            return mentions
        taken = {at for start, end in given for at in range(start, end)}
        others = [each for each in mentions if taken.isdisjoint(range(each["start"], each["end"]))]
        return sorted([*others, *given.values()], key=lambda each: (each["start"], each["end"]))


def is_experts(mention: Mention) -> bool:
    """Whether a mention is an expert's answer."""
    return "is_experts" in mention


def _mention(text: str, span: Mapping[str, Any], lexicon: Lexicon) -> Mention:
    term, label = lexicon[span["term"]], span["label"]
    sense = None if label == NONE else term.find_sense(label)
    # An audit may also answer that the sense is not listed.
    status = "ok" if sense else "not_term" if label == NONE else "unfamiliar"
    scores = {} if status == "unfamiliar" else dict.fromkeys(term.sense_names, 0.0) | {label: 1.0}
    mention = {
        "start": span["start"],
        "end": span["end"],
        "text": text[span["start"] : span["end"]],
        "term": term.name,
        "sense": sense and sense.name,
        "kb_id": (sense and sense.kb_id) or None,
        "status": status,
        "scores": scores,
        "is_experts": True,
    }
    return cast(Mention, mention)
