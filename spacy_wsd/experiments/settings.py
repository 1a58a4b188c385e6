"""The settings that can be simulated: which method learns, and what the expert gives it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from spacy_wsd.errors import InputError
from spacy_wsd.model.methods import Method, get_method

PAPER_METHOD = "wang2018.v1"


@dataclass(frozen=True)
class Setting:
    """One learning curve, or one point.

    start: What the expert gives first, for each sense: a random mention of it ("seed"), the same
        with a highlight, the top hit of a search for its best word, or a cue.
    rank: Whether that highlight or cue is the best, the second best and so on.
    wrong_cue: One sense's second best cue is given for another sense, beside that sense's own cue
        or instead of it.
    then: What follows: the learner's questions, or random ones; every label at once, through the
        pruned table or the whole; or no learning, but the commonest sense, or the cues as rules.
    most_answers: Stop here, even if the horizon lies further.
    missing_sense: The third commonest sense is not listed. Its mentions stay in the pool, where
        the expert skips them, or are absent from it.
    is_skewed: The commonest sense is made 95% of the mentions, by dropping others.
    changes: Constants of the method, and the values that they take instead.
    """

    method: str = "informed.v1"
    uses_names: bool = False
    uses_glossary: bool = False
    start: Literal["seed", "highlight", "search", "cue"] | None = None
    rank: int = 1
    wrong_cue: Literal["beside", "instead"] | None = None
    then: Literal["ask", "random", "all", "all unpruned", "majority", "rules"] = "ask"
    most_answers: int | None = None
    missing_sense: Literal["unlabelled", "absent"] | None = None
    is_skewed: bool = False
    changes: tuple[tuple[str, Any], ...] = ()

    @property
    def changed_method(self) -> Method:
        return replace(get_method(self.method), **dict(self.changes))  # type: ignore[type-var]

    def n_answers(self, horizon: int) -> int:
        """How many questions are asked."""
        if self.then not in ("ask", "random"):
            return 0
        return horizon if self.most_answers is None else min(horizon, self.most_answers)


#: Each step of the method: the changes that take it out, and the settings in which it acts.
ABLATIONS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "vectors": ({"vectors_weight": 0.0}, ("answers", "names", "every-label")),
    "neighbours": ({"placed_weight": 0.0}, ("answers", "names", "every-label")),
    "stretch": ({"stretch": 0.0}, ("answers", "names", "every-label")),
    "l2-decay": ({"l2_answers": 0.0}, ("answers", "every-label")),
    "self-training": ({"self_training": 0.0}, ("answers", "cue", "names")),
    "typical-questions": ({"typical_answers": 0}, ("answers",)),
    "cue-prior": ({"cue_prior": 0.0}, ("cue",)),
    "overruling": ({"overruling": 0.0}, ("cue", "wrong-cue")),
    "cue-fading": ({"cue_answers": 0.0}, ("cue", "wrong-cue")),
    "contradiction": ({"contradiction": 0.0}, ("names-wrong-cue",)),
    "definitions": ({"definitions_weight": 0.0}, ("names",)),
}

_PAPER = {
    "random": Setting(PAPER_METHOD, start="seed", then="random"),
    "active": Setting(PAPER_METHOD, start="seed"),
    "req-rec": Setting(PAPER_METHOD, start="search"),
    **{f"provide-{q}": Setting(PAPER_METHOD, start="cue", rank=q) for q in (1, 5, 10)},
    **{f"highlight-{q}": Setting(PAPER_METHOD, start="highlight", rank=q) for q in (1, 2, 3)},
}
_DEFAULT = {
    "answers": Setting(),
    "cue": Setting(start="cue"),
    "wrong-cue": Setting(start="cue", wrong_cue="beside", most_answers=20),
    "only-cue-wrong": Setting(start="cue", wrong_cue="instead", most_answers=20),
    "names": Setting(uses_names=True, most_answers=0),
    "names-answers": Setting(uses_names=True),
    "names-wrong-cue": Setting(uses_names=True, start="cue", wrong_cue="beside", most_answers=5),
    "glossary": Setting(uses_names=True, uses_glossary=True, most_answers=0),
    "glossary-answers": Setting(uses_names=True, uses_glossary=True),
    "glossary-cue": Setting(uses_names=True, uses_glossary=True, start="cue", most_answers=5),
    "glossary-wrong-cue": Setting(
        uses_names=True, uses_glossary=True, start="cue", wrong_cue="beside", most_answers=5
    ),
    "every-label": Setting(then="all"),
    "every-label-unpruned": Setting(then="all unpruned"),
    "majority": Setting(then="majority"),
    "rules": Setting(start="cue", then="rules"),
}
_MISSING = {
    "missing-unlabelled": Setting(then="all", missing_sense="unlabelled"),
    "missing-absent": Setting(then="all", missing_sense="absent"),
    "missing-unlabelled-answers": Setting(most_answers=20, missing_sense="unlabelled"),
    "missing-absent-answers": Setting(most_answers=20, missing_sense="absent"),
}
_SKEWED = {
    f"skewed-{name}": replace((_PAPER | _DEFAULT)[name], is_skewed=True)
    for name in ("active", "provide-1", "answers", "cue", "every-label", "majority")
}
_ABLATED = {
    f"{name}-without-{step}": replace(_DEFAULT[name], changes=tuple(changes.items()))
    for step, (changes, names) in ABLATIONS.items()
    for name in names
}

SETTINGS = _PAPER | _DEFAULT | _MISSING | _SKEWED | _ABLATED
GROUPS = {
    "main": ["random", "active", "provide-1", "answers", "cue", "names-answers", "majority"],
    "paper": list(_PAPER),
    "default": list(_DEFAULT),
    "missing": list(_MISSING),
    "skewed": list(_SKEWED),
    "ablations": [*dict.fromkeys(n for _, names in ABLATIONS.values() for n in names), *_ABLATED],
}


def setting_names(names: Iterable[str]) -> list[str]:
    """The names of settings, from those of settings and of groups."""
    expanded = [each for name in names for each in GROUPS.get(name, [name])]
    if unknown := [name for name in expanded if name not in SETTINGS]:
        raise InputError(
            f"The setting {unknown[0]!r} is unknown. Choose groups from {', '.join(GROUPS)}, or "
            f"settings from {', '.join(_PAPER | _DEFAULT)}."
        )
    return list(dict.fromkeys(expanded))
