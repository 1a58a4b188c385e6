"""The one way in which a bounded sample is drawn from a stream."""

import hashlib
import heapq
from typing import Generic, TypeVar

T = TypeVar("T")

_NO_LIMIT = 1 << 63


def stable_hash(*parts: object) -> int:
    """A 63-bit hash that is the same in every process."""
    data = "\0".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "big") >> 1


class Sampler(Generic[T]):
    """Keeps the items with the smallest keys, as long as their sizes fit its capacity.

    With hashes as keys, that is a uniform sample. It does not depend on the order of the items,
    and the sample of two streams is that of their samples.

    limit: No key from this on is kept any more.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.limit = _NO_LIMIT
        self._items: dict[int, T] = {}
        self._largest_first: list[tuple[int, int]] = []  # a heap of negated keys, with sizes
        self._size = 0

    @property
    def is_whole(self) -> bool:
        """Whether every item was kept."""
        return self.limit == _NO_LIMIT

    def get(self, key: int) -> T | None:
        return self._items.get(key)

    def add(self, key: int, item: T, size: int = 1) -> None:
        """Offer an item. It replaces one of the same key."""
        if key >= self.limit:
            return
        if key not in self._items:
            heapq.heappush(self._largest_first, (-key, size))
            self._size += size
        self._items[key] = item
        self.shrink(self.capacity)

    def shrink(self, capacity: int) -> None:
        """Lower the capacity."""
        self.capacity = min(self.capacity, capacity)
        while self._size > self.capacity:
            negated, size = heapq.heappop(self._largest_first)
            self.limit, self._size = -negated, self._size - size
            del self._items[self.limit]

    def items(self) -> list[T]:
        """What is kept, in the order of the keys."""
        return [self._items[key] for key in sorted(self._items)]
