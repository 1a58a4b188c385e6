"""What is known of one term, as a function of its events."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import repeat
from typing import Any

from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.events import DamageError, Drawn, Event
from spacy_wsd.teaching.workspace.opinions import Opinion, Opinions
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.records import NONE, Pattern
from spacy_wsd.text.terms import Cue, Sense, Term
from spacy_wsd.training.learner import FEWEST_SKIPS

#: How many events shaped a term's model, and the last of them. It names that model for good.
Revision = tuple[int, int]


#: These leave the model what it was, as far as an audit or a settled term is concerned.
_NO_TEACHING = {"draw", "audit", "rename", "set_kb_id"}


class TermState:
    """One term's senses, cues and answers.

    term: The present senses and cues, those from highlights included.
    taught, audited: The opinions that were given in teaching, and in audits.
    answers, skipped: Those of `taught`.
    held_out: The keys of the mentions that belong to an audit.
    drawn: This term's mentions in each audit, by its number.
    removed, last_removal: The cues that were removed or rejected, and the latest event to do so.
    recoded: The senses whose `kb_id` an expert has set.
    pool_number: The event that brought the present pool.
    prior_doubt: The share of mentions that the prior expects to get wrong, if it knows the term.
    revisions: Each one that the model has had, in order.
    last_taught: The latest event that changed what the model learns from.
    taught_alike: The revisions since that event.
    """

    def __init__(self, name: str) -> None:
        self.term = Term(name)
        self.taught, self.audited = Opinions(), Opinions()
        self.answers, self.skipped = self.taught.answers, self.taught.skipped
        self.held_out: frozenset[int] = frozenset()
        self.drawn: dict[int, list[Drawn]] = {}
        self.removed: list[Cue] = []
        self.recoded: set[str] = set()
        self.n_mentions = self.pool_number = self.last_taught = self.last_removal = 0
        self.prior_doubt: float | None = None
        self.revision: Revision = 0, 0
        self.revisions = [self.revision]
        self.taught_alike = {self.revision}
        self._asked: dict[int, Context] = {}
        self._highlighted: dict[int, None] = {}  # the keys of mentions that had highlights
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
        try:
            is_changed = getattr(self, f"_on_{event.kind}")(event, **event.data)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise DamageError.of(f"action {event.number:,}") from None
        if is_changed:
            self.revision = self.revision[0] + 1, event.number
            self.revisions.append(self.revision)
            if event.kind not in _NO_TEACHING:
                self.last_taught = event.number
                self.taught_alike.clear()
            self.taught_alike.add(self.revision)

    def labels(self, indices: Mapping[int, int]) -> dict[int, str]:
        """The answers for some mentions, given the index of each one's key."""
        return {indices[k]: a.sense for k, a in self.answers.items() if a.sense and k in indices}

    def skips(self, indices: Mapping[int, int]) -> list[int]:
        """The same for the mentions whose sense nobody could tell."""
        return [indices[key] for key in self.skipped if key in indices]

    def asked(self) -> dict[int, Context]:
        """The mentions that have been asked about or drawn for an audit, by key. It only grows."""
        return self._asked

    def opinions_on(self, question: Question) -> Opinions:
        """Where an answer to a question belongs."""
        return self.audited if question.is_audit or question.key in self.held_out else self.taught

    def live_highlights(self, opinion: Opinion) -> list[tuple[int, int]]:
        """An opinion's highlights, less those whose cue was removed."""
        sense = opinion.sense or ""
        return [span for span, cue in opinion.highlights if not self.is_removed(sense, cue)]

    def highlighted(self, without: Collection[int] = ()) -> list[Cue]:
        """The cues of the highlights of the answers that stand, less those of some mentions."""
        return [
            Cue(opinion.sense, pattern, from_highlight=True)
            for key in self._highlighted
            if key in self.answers and key not in without
            for opinion in self.taught.of(key)
            if opinion.sense
            for _, pattern in opinion.highlights
        ]

    def term_without(self, keys: Collection[int]) -> Term:
        """The term as it would be without the highlights of some mentions."""
        term = self.term.copy()
        term.cues = []
        for cue in [*self._entered, *self.highlighted(keys)]:
            if not self.is_removed(cue.sense, cue.pattern):
                term.add_cue(cue)
        return term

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
    # undone: a request is checked before it is written, and a sound log must always open.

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

    def _on_notes(self, event: Event, n_mentions: int, doubt: float | None = None) -> bool:
        self.n_mentions, self.pool_number, self.prior_doubt = n_mentions, event.number, doubt
        return True

    def _on_answer(
        self,
        event: Event,
        context: Context,
        sense: str,
        highlights: list,
        patterns: list[Pattern],
        seen: int | None = None,
    ) -> bool:
        sense = self._sense(sense)
        for pattern in patterns:
            self.removed = [cue for cue in self.removed if not self.same_cue(cue, sense, pattern)]
        return self._take(Opinion(context, sense, event), seen)

    def _on_skip(self, event: Event, context: Context, seen: int | None = None) -> bool:
        return self._take(Opinion(context, None, event), seen)

    def _on_review(self, event: Event, lines: list[dict]) -> bool:
        senses = (line["sense"] and self._sense(line["sense"]) for line in lines)
        opinions = map(Opinion, (line["context"] for line in lines), senses, repeat(event))
        return sum(self._take(opinion, 0) for opinion in opinions) > 0

    def _take(self, opinion: Opinion, seen: int | None) -> bool:
        key = opinion.context.key
        was_known, before = key in self.taught, self.answers.get(key)
        self.taught.add(opinion, seen)
        self._asked[key] = opinion.context
        if opinion.highlights:
            self._highlighted[key] = None
        if was_known and key in self._highlighted:
            self._gather_cues()
        elif opinion.sense:
            for _, pattern in opinion.highlights:
                self.term.add_cue(Cue(opinion.sense, pattern, from_highlight=True))
        teaches = opinion.sense is not None or len(self.skipped) >= FEWEST_SKIPS
        return teaches or self.answers.get(key) != before

    def _on_set_kb_id(self, event: Event, sense: str, kb_id: str) -> bool:
        self.recoded.add(sense := self._sense(sense))
        senses = self.term.senses
        self.term.senses = [replace(s, kb_id=kb_id) if s.name == sense else s for s in senses]
        return True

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
        self.recoded = set(map(renamed, self.recoded))
        self.taught.rename(renamed)
        self.audited.rename(renamed)
        for drawn in self.drawn.values():
            drawn[:] = [
                each._replace(
                    predicted=renamed(each.predicted), known=each.known and renamed(each.known)
                )
                for each in drawn
            ]
        self._entered = [replace(cue, sense=renamed(cue.sense)) for cue in self._entered]
        # A cue that was removed from one of two merged senses stays, if the other has it.
        self.removed = [
            replace(cue, sense=renamed(cue.sense))
            for cue in self.removed
            if not any(
                renamed(live.sense) == renamed(cue.sense)
                and self.same_cue(live, live.sense, cue.pattern)
                for live in self.term.cues
            )
        ]
        self._gather_cues()
        return True

    def _on_add_cue(self, event: Event, sense: str, pattern: Pattern) -> bool:
        sense = self._sense(sense)
        self.removed = [cue for cue in self.removed if not self.same_cue(cue, sense, pattern)]
        self._enter(Cue(sense, pattern))
        return True

    def _on_remove_cue(self, event: Event, sense: str, pattern: Pattern) -> bool:
        n_cues, self.last_removal = len(self.term.cues), event.number
        self.removed.append(Cue(self.name_of(sense), pattern))
        self._gather_cues()
        return len(self.term.cues) < n_cues

    def _on_draw(self, event: Event, audit: int, drawn: list[dict], **facts: Any) -> bool:
        if "strata" in facts:
            drawn = [{**each, "weight": facts["strata"][each["stratum"]]} for each in drawn]
        self.drawn[audit] = [Drawn(**each) for each in drawn]
        return self._hold_out([each.context for each in self.drawn[audit] if not each.known])

    def _on_audit(
        self, event: Event, context: Context, sense: str | None, seen: int | None = None
    ) -> bool:
        self.audited.add(Opinion(context, sense and self.name_of(sense), event), seen)
        return self._hold_out([context])

    def _hold_out(self, contexts: list[Context]) -> bool:
        if new := {c.key: c for c in contexts if c.key not in self.held_out}:
            self.held_out = self.held_out.union(new)
            self._asked.update(new)
        return bool(new)

    def _on_stop(self, event: Event, audit: int) -> bool:
        return False

    def _on_undo(self, event: Event, target: int) -> bool:
        return False  # the log replays the term without its target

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

    def _gather_cues(self) -> None:
        self.term.cues = self.term_without(()).cues
