"""What each expert has said of each mention, and what stands once all of it is weighed."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from spacy_wsd.teaching.workspace.events import Event
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.records import Pattern


class Opinion(NamedTuple):
    """One expert's word on a mention. `sense` has its present name; None is "cannot tell"."""

    context: Context
    sense: str | None
    event: Event

    @property
    def highlights(self) -> list[tuple[tuple[int, int], Pattern]]:
        """The offsets of each highlight, and the cue that it became."""
        spans, patterns = (self.event.data.get(key, []) for key in ("highlights", "patterns"))
        return [((start, end), cue) for (start, end), cue in zip(spans, patterns, strict=True)]


class Opinions:
    """The opinions on one term's mentions. Each mention's key is in one of three dicts.

    answers: The latest opinion, where all who could tell agree.
    disputed: The opinions, where they do not.
    skipped: The latest opinion, where nobody could tell.
    counts: How many of `answers` each sense has.
    """

    def __init__(self) -> None:
        self.answers: dict[int, Opinion] = {}
        self.disputed: dict[int, list[Opinion]] = {}
        self.skipped: dict[int, Opinion] = {}
        self.counts: Counter[str | None] = Counter()
        self._by_key: dict[int, list[Opinion]] = {}

    def __len__(self) -> int:
        return len(self._by_key)

    def __contains__(self, key: int) -> bool:
        return key in self._by_key

    def of(self, key: int) -> list[Opinion]:
        """The opinions on a mention that nothing has replaced, the oldest first."""
        return self._by_key.get(key, [])

    def standing(self, key: int) -> Opinion | None:
        return self.answers.get(key) or self.skipped.get(key)

    def add(self, new: Opinion, seen: int | None) -> None:
        """Take an opinion, in place of its expert's last, a file's, and those that it corrects.

        seen: Its expert had seen the opinions up to this event. With None, it replaces them all.
        """
        key = new.context.key

        def is_replaced(old: Opinion) -> bool:
            if seen is None:
                return True
            is_seen = old.event.number <= seen
            if old.event.is_given:
                return is_seen or new.sense is not None
            if old.event.who == new.event.who:
                return True
            is_decided = new.sense is not None or key in self.disputed
            return is_seen and is_decided and old.sense not in (None, new.sense)

        self._weigh(key, [*(old for old in self.of(key) if not is_replaced(old)), new])

    def rename(self, renamed: Callable[[str], str]) -> None:
        """Give the senses other names. Two that get the same one are no longer in dispute."""
        for key, opinions in sorted(self._by_key.items(), key=lambda kv: kv[1][-1].event.number):
            self._weigh(key, [o._replace(sense=o.sense and renamed(o.sense)) for o in opinions])

    def _weigh(self, key: int, opinions: list[Opinion]) -> None:
        self._by_key[key] = opinions
        if earlier := self.answers.pop(key, None):
            self.counts[earlier.sense] -= 1
        self.disputed.pop(key, None)
        self.skipped.pop(key, None)
        told = [opinion for opinion in opinions if opinion.sense]
        if not told:
            self.skipped[key] = opinions[-1]
        elif len({opinion.sense for opinion in told}) > 1:
            self.disputed[key] = told
        else:
            self.answers[key] = told[-1]
            self.counts[told[-1].sense] += 1
