"""What is known of one term, as a function of its events."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from spacy_wsd.teaching.workspace.events import Event
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.records import NONE, Pattern
from spacy_wsd.text.terms import Cue, Sense, Term

#: How many events shaped a term's model, and the last of them. It names that model for good.
Revision = tuple[int, int]


class Standing(NamedTuple):
    """The latest word on a mention. `sense` has its present name; None is "cannot tell"."""

    context: Context
    sense: str | None
    event: Event


class Drawn(NamedTuple):
    """A mention of an audit.

    stratum: The index of its stratum among the term's.
    predicted: The top sense of the model that is audited.
    turn: Its place among the questions of the whole audit.
    """

    context: Context
    stratum: int
    predicted: str
    turn: int


class TermState:
    """One term's senses, cues and answers.

    term: The present senses and cues, those from highlights included.
    answers, skipped, audited: By the key of the mention, in the order in which they were given.
    held_out: The keys of the mentions that belong to an audit.
    removed: The cues that were removed or rejected.
    pool_number: The event that brought the present pool.
    draw, drawn: The event that drew the latest audit, and this term's mentions in it.
    since_draw: The kinds of event that have changed the model since.
    taught_alike: The revisions that differ from the present one by audits' draws at most.
    """

    def __init__(self, name: str) -> None:
        self.term = Term(name)
        self.answers: dict[int, Standing] = {}
        self.skipped: dict[int, Standing] = {}
        self.audited: dict[int, Standing] = {}
        self.held_out: frozenset[int] = frozenset()
        self.removed: list[Cue] = []
        self.n_mentions = self.pool_number = 0
        self.revision: Revision = 0, 0
        self.draw: Event | None = None
        self.drawn: list[Drawn] = []
        self.since_draw: set[str] = set()
        self.taught_alike = {self.revision}
        self._entered: list[Cue] = []
        self._former_names: dict[str, str] = {}
        self._undone_names: dict[str, str] = {}

    @classmethod
    def replay(cls, name: str, events: Iterable[Event], undone: Collection[int]) -> "TermState":
        """The state after some events, as if those that were undone had never been."""
        state = cls(name)
        for event in events:
            if event.number not in undone:
                state.apply(event)
            elif event.kind == "rename":  # someone else may have used the new name since
                state._undone_names[event.data["name"]] = state.name_of(event.data["sense"])
        return state

    def name_of(self, sense: str) -> str:
        """The present name of a sense that may have been renamed or merged.

        `NONE` still means "not this term" once its answers and cues have gone to a sense.
        """
        return sense if sense == NONE else self.name_of_row(sense)

    def name_of_row(self, sense: str) -> str:
        """The sense to which a row of a table belongs by now, be it a row for `NONE`."""
        return self._former_names.get(sense, sense)

    def apply(self, event: Event) -> None:
        """Take in the next event."""
        if getattr(self, f"_on_{event.kind}")(event, **event.data):
            self.revision = self.revision[0] + 1, event.number
            if event.kind != "draw":
                self.since_draw.add(event.kind)
                self.taught_alike.clear()
            self.taught_alike.add(self.revision)

    def labels(self, indices: Mapping[int, int]) -> dict[int, str]:
        """The answers for some mentions, given the index of each one's key."""
        return {indices[k]: a.sense for k, a in self.answers.items() if a.sense and k in indices}

    def asked(self) -> list[Context]:
        """The mentions that have been asked about, or that the audit is going to ask about."""
        told = (*self.answers.values(), *self.skipped.values(), *self.audited.values())
        return [answer.context for answer in told] + [drawn.context for drawn in self.drawn]

    def find_sense(self, label: str, where: str) -> str:
        """The present name of the sense that a name, a former name or a `kb_id` means."""
        return self.term.copy().sense_of(self.name_of(label), where).name

    def is_removed(self, sense: str, pattern: Pattern) -> bool:
        return any(self.same_cue(cue, sense, pattern) for cue in self.removed)

    def same_cue(self, cue: Cue, sense: str, pattern: Pattern) -> bool:
        """Whether a cue has this sense and pattern. Case counts only in the term's spellings."""
        if isinstance(pattern, str) and not self.term.is_spelling(pattern):
            return cue.sense == sense and str(cue).casefold() == pattern.casefold()
        return cue.sense == sense and cue.pattern == pattern

    # Each handler returns whether the event changes the model. None may raise, whatever has been
    # undone: a request is checked before it is written, and a log must always open.

    def _on_listing(self, event: Event, term: Term) -> bool:
        before = self.term.copy()
        for sense in term.senses:
            if sense.name not in self._former_names:
                name = self._add_sense(sense.name)
                i = self.term.sense_names.index(name)
                self.term.senses[i] = self.term.senses[i].merged(sense)
        self.term.match_forms |= term.match_forms
        self.term.variants += [v for v in term.variants if v not in self.term.spellings]
        if term.match_case is not None:
            self.term.match_case = term.match_case
        for cue in term.cues:
            cue = replace(cue, sense=self._sense(cue.sense))
            if not self.is_removed(cue.sense, cue.pattern):
                self._enter(cue)
        return self.term != before

    def _on_notes(self, event: Event, n_mentions: int) -> bool:
        self.n_mentions, self.pool_number = n_mentions, event.number
        return True

    def _on_answer(
        self, event: Event, context: Context, sense: str, highlights: list, patterns: list[Pattern]
    ) -> bool:
        self._forget(context.key)
        sense = self._sense(sense)
        self.answers[context.key] = Standing(context, sense, event)
        for pattern in patterns:
            self.removed = [cue for cue in self.removed if not self.same_cue(cue, sense, pattern)]
            self.term.add_cue(Cue(sense, pattern, from_highlight=True))
        return True

    def _on_skip(self, event: Event, context: Context) -> bool:
        was_answered = self._forget(context.key)
        self.skipped[context.key] = Standing(context, None, event)
        return was_answered

    def _on_add_sense(self, event: Event, sense: str, kb_id: str) -> bool:
        self._former_names.pop(sense, None)
        self._add_sense(sense, kb_id)
        return True

    def _on_rename(self, event: Event, sense: str, name: str) -> bool:
        sense = self._sense(sense)
        if self._listed(name) in (None, sense):
            senses = self.term.senses
            self.term.senses = [replace(s, name=name) if s.name == sense else s for s in senses]
        self._former_names.pop(name, None)
        return self._move(sense, self._listed(name) or name)

    def _on_merge(self, event: Event, sense: str, into: str) -> bool:
        return self._move(self._sense(sense), self._sense(into))

    def _move(self, old: str, new: str) -> bool:
        if old == new:
            return False

        def renamed(name: str) -> str:
            return new if name == old else name

        # A sense of the glossary keeps its former name as a synonym, by which the prior knows it.
        gone = next((each for each in self.term.senses if each.name == old), Sense(old))
        former = replace(gone, kb_id="", use=0, synonyms=gone.names)
        is_kept = self.term.match_forms and NONE not in (old, new)
        self.term.senses = [
            each.merged(former) if each.name == new and is_kept else each
            for each in self.term.senses
            if each.name != old
        ]
        self._former_names = {k: renamed(v) for k, v in self._former_names.items()} | {old: new}
        for answers in (self.answers, self.audited):
            answers.update({k: a._replace(sense=new) for k, a in answers.items() if a.sense == old})
        self.drawn = [each._replace(predicted=renamed(each.predicted)) for each in self.drawn]
        self._entered = [replace(cue, sense=renamed(cue.sense)) for cue in self._entered]
        self.removed = [replace(cue, sense=renamed(cue.sense)) for cue in self.removed]
        self._gather_cues()
        return True

    def _on_add_cue(self, event: Event, sense: str, pattern: Pattern) -> bool:
        sense = self._sense(sense)
        self.removed = [cue for cue in self.removed if not self.same_cue(cue, sense, pattern)]
        self._enter(Cue(sense, pattern))
        return True

    def _on_remove_cue(self, event: Event, sense: str, pattern: Pattern) -> bool:
        n_cues = len(self.term.cues)
        self.removed.append(Cue(self.name_of(sense), pattern))
        self._gather_cues()
        return len(self.term.cues) < n_cues

    def _on_draw(self, event: Event, audit: int, strata: list[float], drawn: list[dict]) -> bool:
        self.draw, self.since_draw = event, set()
        self.drawn = [Drawn(**each) for each in drawn]
        self.held_out |= {each.context.key for each in self.drawn}
        return bool(drawn)

    def _on_audit(self, event: Event, context: Context, sense: str | None) -> bool:
        self.audited[context.key] = Standing(context, sense and self.name_of(sense), event)
        is_new = context.key not in self.held_out
        self.held_out |= {context.key}
        return is_new

    def _sense(self, name: str) -> str:
        """The present name of a sense. One that is in use exists, even if its adding was undone."""
        name = self.name_of(name)
        return self._listed(name) or self._add_sense(
            self.name_of(self._undone_names.get(name, name))
        )

    def _listed(self, name: str) -> str | None:
        return next((n for n in self.term.sense_names if n.casefold() == name.casefold()), None)

    def _add_sense(self, name: str, kb_id: str = "") -> str:
        if (listed := self._listed(name)) is None:
            self.term.senses.append(Sense(name, kb_id))
        elif kb_id:
            i = self.term.sense_names.index(listed)
            self.term.senses[i] = replace(self.term.senses[i], kb_id=kb_id)
        return listed or name

    def _enter(self, cue: Cue) -> None:
        self._entered.append(cue)
        self.term.add_cue(cue)

    def _forget(self, key: int) -> bool:
        """Drop what was said of a mention, and tell whether that was an answer."""
        self.skipped.pop(key, None)
        earlier = self.answers.pop(key, None)
        if earlier and earlier.event.data["patterns"]:
            self._gather_cues()
        return earlier is not None

    def _gather_cues(self) -> None:
        highlighted = [
            Cue(answer.sense, pattern, from_highlight=True)
            for answer in self.answers.values()
            if answer.sense
            for pattern in answer.event.data["patterns"]
        ]
        self.term.cues = []
        for cue in [*self._entered, *highlighted]:
            if not self.is_removed(cue.sense, cue.pattern):
                self.term.add_cue(cue)
