"""Tell Prodigy's answers from notes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spacy_wsd.errors import InputError


def is_answer(item: Any) -> bool:
    """Whether an item is a Prodigy answer to one of our cards."""
    return isinstance(item, dict) and isinstance(item.get("wsd"), Mapping)


def resolve_answers(items: Iterable[Any]) -> Iterator[Any]:
    """Replace each Prodigy answer in a stream, and pass on all else as it comes.

    Every note that is read goes through here before it is validated. Rows from a file have a
    `where` attribute, and an InputError in the stream stands for a bad row.
    """
    for item in items:
        if is_answer(item):
            where = getattr(item, "where", "A record")
            yield InputError(f"{where}: this is a Prodigy answer. Export it as a record.")
        else:
            yield item
