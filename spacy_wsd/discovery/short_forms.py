"""Which spellings in the notes are short forms, and which of them make one term."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from spacy_wsd.discovery.candidates import Candidate, is_stop_word, singular
from spacy_wsd.discovery.pools import POOL_SIZE, Excerpt, SpellingPool

_WORD_LIKE = re.compile(r"[A-Z]?[a-z]*[aeiouy][a-z]*|[AEIOU][a-z]+")
#: What can be pronounced is an ordinary word if this share of its mentions is in small letters.
_LEAST_SMALL = 0.15
#: It is also a short form if this share of its mentions in capitals stands among small letters.
_LEAST_APART = 0.2
_OTHER_SPELLING = 0.001


@dataclass
class ShortForm:
    """A term that may be proposed.

    pools: One for each of its spellings, the commonest first.
    is_word: Whether it is, or may be, an ordinary word too.
    """

    candidates: Sequence[Candidate]
    pools: dict[str, SpellingPool] = field(default_factory=dict)
    is_word: bool = False

    @property
    def name(self) -> str:
        """The commonest spelling, in the singular if the notes use that."""
        return min(self.pools, key=lambda spelling: singular(spelling) != spelling)

    @property
    def n_mentions(self) -> int:
        return sum(pool.n_mentions for pool in self.pools.values())

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        """A uniform sample of the mentions of all spellings."""
        limit = min(pool.largest_key for pool in self.pools.values())
        excerpts = (each for pool in self.pools.values() for each in pool.excerpts)
        return sorted(each for each in excerpts if each.key <= limit)[:POOL_SIZE]

    def n_definitions(self, candidate: Candidate) -> int:
        return sum(candidate.defined[each] for each in set(map(singular, self.pools)))

    def has_sense(self, candidate: Candidate) -> bool:
        """Whether the inventory or a definition gives a sense to one of these very spellings."""
        return any(each in candidate.listed or each in candidate.defined for each in self.pools)

    def listed_share(self, candidate: Candidate) -> float:
        """The inventory's share for a sense. With another spelling than ours it counts little."""
        own = sum(candidate.listed.get(spelling, 0) for spelling in self.pools)
        return own + _OTHER_SPELLING * (sum(candidate.listed.values()) - own)


def ways_to_write(key: str, candidates: Sequence[Candidate]) -> list[str]:
    """The spellings to search for: those known, the plural, and the letters with dots."""
    known = {each for candidate in candidates for each in (*candidate.listed, *candidate.defined)}
    ways = {key, f"{key}s", *(_without_full_stop(spelling).lower() for spelling in known)}
    if key.isalpha() and len(key) <= 4:
        ways |= {".".join(key), ".".join(key) + "."}
    return sorted(filter(None, ways))


def short_forms(
    key: str, candidates: Sequence[Candidate], pools: Mapping[str, SpellingPool], least_sources: int
) -> list[ShortForm]:
    """Drop the spellings that are ordinary words or too rare, and group the rest into terms."""
    known = {each for candidate in candidates for each in (*candidate.listed, *candidate.defined)}
    small = pools.get(key, SpellingPool()).n_mentions if key not in known else 0
    is_common = small > _LEAST_SMALL * sum(pool.n_mentions for pool in pools.values())
    is_word = is_stop_word(key) or (is_common and bool(_WORD_LIKE.fullmatch(key)))
    forms: list[ShortForm] = []
    for spelling, pool in sorted(pools.items(), key=lambda item: -item[1].n_mentions):
        if not _is_short_form(spelling, key, known) or (is_word and _is_shouted(spelling, pool)):
            continue
        if len({each.source for each in pool.excerpts}) < least_sources:
            continue
        form = next((form for form in forms if _belongs(spelling, form)), None)
        if form is None:
            may_be_word = is_word or bool(_WORD_LIKE.fullmatch(spelling))
            forms.append(form := ShortForm(candidates, is_word=may_be_word))
        form.pools[spelling] = pool
    return forms


def _without_full_stop(spelling: str) -> str:
    """`pt` for `pt.`, since the dot may as well end a sentence. `p.o.` stays."""
    return spelling.removesuffix(".") if spelling.count(".") == 1 else spelling


def _is_short_form(spelling: str, key: str, known: set[str]) -> bool:
    if _WORD_LIKE.fullmatch(spelling):
        ways = [spelling, f"{spelling}.", *([key, key.title()] if len(key) > 3 else [])]
        return not known.isdisjoint(ways) and not is_stop_word(spelling)
    if len(spelling) == 2 and spelling.istitle() and spelling.isalpha():  # `Mr` is never `MR`
        return not known.isdisjoint([spelling, f"{spelling}.", key])
    return spelling in known or singular(spelling.replace(".", "")).casefold() == key


def _is_shouted(spelling: str, pool: SpellingPool) -> bool:
    """Whether an ordinary word is in capitals only as part of a heading or of text in capitals."""
    apart = [
        not each.is_among_capitals
        and (len(spelling) <= 3 or not each.text.startswith(":", each.end))
        for each in pool.excerpts
    ]
    return spelling.isupper() and sum(apart) < _LEAST_APART * len(apart)


def _belongs(spelling: str, form: ShortForm) -> bool:
    """Whether a spelling is one of a term's. `TMs` and `T.M.` are `TM`, but `Ms` is not `MS`."""
    plain, main = (singular(each.replace(".", "")) for each in (spelling, form.name))
    if plain == main:
        return True
    if any(candidate.defined[spelling] for candidate in form.candidates):
        return any(candidate.defined[form.name] for candidate in form.candidates)
    if len(plain) > 3 and not any(spelling in candidate.listed for candidate in form.candidates):
        return True
    if plain.isupper() != main.isupper():
        is_word_like = _WORD_LIKE.fullmatch(spelling) or _WORD_LIKE.fullmatch(form.name)
        return len(form.candidates) == 1 and form.has_sense(form.candidates[0]) and not is_word_like
    return _likeliest(spelling, form.candidates) is _likeliest(form.name, form.candidates)


def _likeliest(spelling: str, candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.listed.get(spelling, 0))
