"""The short forms in some notes that no term covers, for an expert to name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, takewhile

from spacy_wsd.discovery.pools import Excerpt
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.finder import MentionFinder
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.text.words import Words, batches

#: Two or more capitals, or small letters with no vowel.
_SHORT_FORM = re.compile(
    r"(?<![\w'’&])(?:[a-z]?[A-Z][a-z]?[A-Z][A-Z\d]{0,4}|[b-df-hj-np-tv-xz]{2,5})(?![\w'’&])"
)
#: A Roman numeral, or what stands in the place of a name or a date.
_NO_SHORT_FORM = re.compile(r"[IVX]{2,}|XY|XYZ|YY+|ABCD")
_SMALL_WORD = re.compile(r"\b[a-z]*[aeiouy][a-z]*\b")
_MOST_CHARACTERS = 10_000_000
_FEWEST_SOURCES = 2
_N_EXAMPLES = 3


def unknown_forms(
    notes: Sequence[tuple[str, int]], lexicon: Lexicon
) -> list[tuple[str, int, list[Context]]]:
    """Each short form, its number of mentions and a few of them, the commonest first.

    notes: Each one's text and source, in random order. Only so many are read.
    """
    sizes = accumulate(len(text) for text, _ in notes)
    notes = notes[: sum(1 for _ in takewhile(lambda size: size <= _MOST_CHARACTERS, sizes))]
    finder, counts, words = MentionFinder(lexicon), Counter[str](), Counter[str]()
    examples: dict[str, dict[int, Context]] = defaultdict(dict)
    for texts, sources in batches(notes):
        found = finder.find(Words(texts))
        taken = {(each.text, at) for each in found for at in range(each.start, each.end)}
        for i, (text, source) in enumerate(zip(texts, sources, strict=True)):
            words.update(_SMALL_WORD.findall(text))
            for match in _SHORT_FORM.finditer(text):
                is_heading = len(match[0]) > 3 and text.startswith(":", match.end())
                is_shouted = is_heading or Excerpt(0, text, *match.span(), source).is_among_capitals
                if not (is_shouted or (i, match.start()) in taken):
                    counts[match[0]] += 1
                    if len(examples[match[0]]) < _N_EXAMPLES:
                        examples[match[0]].setdefault(source, Context(text, *match.span()))
    return [
        (form, n, list(examples[form].values()))
        for form, n in counts.most_common()
        if len(examples[form]) >= _FEWEST_SOURCES
        and words[form.lower()] < n
        and not _NO_SHORT_FORM.fullmatch(form)
    ]
