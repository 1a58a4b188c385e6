"""Which methods a browser may call, and the values that it may pass."""

from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeVar

from pydantic import BaseModel, Field, validate_call

from spacy_wsd.teaching.asking.review import SCREEN_SIZE
from spacy_wsd.teaching.web.shapes import Json

Count = Annotated[int, Field(ge=1, le=100_000)]
Id = Annotated[str, Field(min_length=1, max_length=100)]

_Method = TypeVar("_Method", bound=Callable[..., Json])


class Request(NamedTuple):
    """A method that checks its arguments' types.

    is_blind: Whether it tells nothing of the model, and so may be made during an audit.
    """

    method: Callable[..., Json]
    is_blind: bool


#: By name.
REQUESTS: dict[str, Request] = {}


def request(method: _Method, is_blind: bool = False) -> _Method:
    REQUESTS[method.__name__] = Request(validate_call(method), is_blind)
    return method


def blind_request(method: _Method) -> _Method:
    return request(method, is_blind=True)


class View(BaseModel):
    """What a tab is working on: the audit, one term, or whichever term needs answers most.

    review, n_lines: Whether it shows the grid and not a card, and how many lines fit.
    """

    audit: bool = False
    term: str | None = None
    review: bool = False
    n_lines: Annotated[int, Field(ge=1, le=SCREEN_SIZE)] = SCREEN_SIZE
