"""Which mentions each expert is looking at, so that no two are shown the same one."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.log import Log

#: After this many seconds, the mentions of an expert who went away are free again.
CLAIM_LIFETIME = 1800

#: The terms of some mentions, by their keys.
Claimed = dict[int, str]


class Claims:
    """Kept in the store, where other processes see them. They are no part of the log."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._holders: set[str] = set()

    def claim(
        self,
        who: str | None,
        choose: Callable[[Claimed], Sequence[Question]],
        kept: Claimed | None = None,
    ) -> Sequence[Question]:
        """Choose questions, and make them the ones that an expert is looking at.

        choose: Given the others' mentions. It is called again if its own were taken meanwhile.
        kept: Earlier mentions that the expert still has.
        """
        log, who = self._log, who or self._log.who
        while True:
            with log.reading():
                questions = choose(self._of_others(who))
                n_events = len(log.events)
            if not log.store.is_writable:
                return questions
            with log.writing():
                own, terms = {q.key: q.term for q in questions}, {q.term for q in questions}
                is_overtaken = any(event.term in terms for event in log.events[n_events:])
                if not is_overtaken and own.keys().isdisjoint(self._of_others(who)):
                    self._holders.add(who)
                    claim = time.time() + CLAIM_LIFETIME, (kept or {}) | own
                    self._put(self._all() | {who: claim})
                    return questions

    def release(self) -> None:
        """Free the mentions that were claimed here."""
        if self._holders:
            with self._log.writing():
                self._put({who: c for who, c in self._all().items() if who not in self._holders})
            self._holders.clear()

    def _of_others(self, who: str) -> Claimed:
        claims = (mentions for other, (_, mentions) in self._all().items() if other != who)
        return {key: term for mentions in claims for key, term in mentions.items()}

    def _all(self) -> dict[str, tuple[float, Claimed]]:
        stored = self._log.store.get("claims")
        with suppress(ValueError, TypeError, AttributeError):  # none yet, or damaged
            return {
                who: (until, {int(key): term for key, term in mentions.items()})
                for who, (until, mentions) in json.loads(stored).items()
                if until > time.time()
            }
        return {}

    def _put(self, claims: dict[str, tuple[float, Claimed]]) -> None:
        self._log.store.put("claims", json.dumps(claims).encode())
