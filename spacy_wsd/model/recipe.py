"""The constants of the two methods. One set serves every corpus."""

from dataclasses import dataclass

from spacy_wsd.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """How a term is learnt. The defaults are `informed.v1`; 0 switches a step off."""

    #: Whether to follow Wang et al. (2018): plain word presence, and equation 1 as it stands.
    is_paper: bool = False

    #: The variance of the word vectors and of the spelling and neighbours, with the words' at 1.
    vectors_weight: float = 1.0
    placed_weight: float = 0.3
    #: The share of the variance that goes to the stretched principal directions.
    stretch: float = 0.88
    variance: float = 14.0
    intercept: float = 1.8

    #: λ1 and ε of equation 1.
    cue_weight: float = 3.0
    cue_smoothing: float = 0.05
    #: At this many answers, λ2 and the weight of the names have halved; and at this many, λ1.
    l2_answers: float = 20.0
    cue_answers: float = 4.0
    #: How far a sense's prior follows how often its cues fire, before any answer.
    cue_prior: float = 0.8
    #: How much of a cue's weight each contradicting answer takes away.
    overruling: float = 0.25

    #: What all the soft labels from senses' names weigh together, in answers.
    names_weight: float = 4.0
    names_sharpness: float = 20.0
    #: What all the definitions of one sense weigh together, at most, in answers.
    definitions_weight: float = 2.0
    #: What the model's own sharpened predictions weigh together, in a second fit.
    self_training: float = 32.0
    self_sharpness: float = 4.0

    #: For this many answers, a thin-margin mention is asked only if it is also typical.
    typical_answers: int = 10


METHODS = {
    "informed.v1": Recipe(),
    "wang2018.v1": Recipe(
        is_paper=True,
        vectors_weight=0.0,
        intercept=1.0,
        cue_weight=1.0,
        cue_smoothing=0.1,
        l2_answers=0.0,
        cue_answers=0.0,
        cue_prior=0.0,
        overruling=0.0,
        names_weight=0.0,
        definitions_weight=0.0,
        self_training=0.0,
        typical_answers=0,
    ),
}


def get_recipe(method: str) -> Recipe:
    """The recipe of a method, by its name."""
    if method not in METHODS:
        raise InputError(f"The method {method!r} is unknown. Choose one of {list(METHODS)}.")
    return METHODS[method]
