"""The notes that a workspace keeps, and a mention's place in its own."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.text.contexts import WINDOW, Context
from spacy_wsd.text.words import Words
from spacy_wsd.training.sample import NOTE_SHARE


class Excerpt(NamedTuple):
    """A mention in some of its note, and whether the note goes on before and after that."""

    context: Context
    is_cut_before: bool
    is_cut_after: bool

    @classmethod
    def of(cls, context: Context) -> "Excerpt":
        before, after = context.text[: context.start], context.text[context.end :]
        return cls(context, context.offset > 0 and _is_full(before), _is_full(after))


def _is_full(side: str) -> bool:
    return len(Words([side])) > WINDOW  # one piece stands for the end of the text


class KeptNotes:
    """Reads the sample of notes when one is first wanted."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._by_source: tuple[int, dict[int, list[str]]] = 0, {}

    def count(self) -> int:
        """How many notes were read, whether they were kept or not."""
        with self._log.reading():
            return self._log.store.n_notes()

    def texts(self) -> list[tuple[str, int]]:
        """Each kept note's text, and a number for its patient or, with none, for the note."""
        with self._log.reading():
            return [(note.text, note.source) for note in self._log.store.notes()]

    def whole_note(self, question: Question) -> Excerpt:
        """A mention in its whole note or, if that was not kept, in its context."""
        context = question.context
        if any((excerpt := Excerpt.of(context))[1:]):
            for text in self._texts_of(context.source):
                if text.startswith(context.text, context.offset):
                    start, end = context.offset + context.start, context.offset + context.end
                    whole = replace(context, text=text, start=start, end=end, offset=0)
                    return Excerpt(whole, False, len(text) >= NOTE_SHARE)
        return excerpt

    def _texts_of(self, source: int) -> list[str]:
        with self._log.reading():
            if self._by_source[0] != self._log.last_notes:
                by_source = defaultdict(list)
                for note in self._log.store.notes():
                    by_source[note.source].append(note.text)
                self._by_source = self._log.last_notes, by_source
            return self._by_source[1].get(source, [])
