"""Terms in an order that follows their changes, at no cost for those that did not change."""

from bisect import bisect_left, insort
from collections.abc import Iterator

#: What a term is sorted by, the smallest first, with its name at the end.
Rank = tuple[float, int, str]


class Ranking:
    def __init__(self) -> None:
        self._order: list[Rank] = []
        self._ranks: dict[str, Rank] = {}

    def __iter__(self) -> Iterator[Rank]:
        return iter(self._order)

    def __len__(self) -> int:
        return len(self._order)

    def discard(self, term: str) -> None:
        if rank := self._ranks.pop(term, None):
            del self._order[bisect_left(self._order, rank)]

    def put(self, rank: Rank) -> None:
        self.discard(rank[-1])
        self._ranks[rank[-1]] = rank
        insort(self._order, rank)
