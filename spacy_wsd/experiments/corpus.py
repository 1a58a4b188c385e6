"""Labelled mentions, split into folds by note or by patient."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import spacy

from spacy_wsd.errors import InputError
from spacy_wsd.formats.lexicon import with_rows
from spacy_wsd.formats.records import as_records
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import NONE, Record, SenseRow
from spacy_wsd.text.terms import Lexicon, Sense, Term
from spacy_wsd.text.words import Ints
from spacy_wsd.training.sample import Pool, Sample, read_sample


class Mentions(NamedTuple):
    """Some mentions of one term, and the index of each one's true sense."""

    contexts: list[Context]
    senses: Ints

    def where(self, is_kept: Any) -> "Mentions":
        """Those for which an array of booleans is true."""
        return Mentions([self.contexts[i] for i in np.flatnonzero(is_kept)], self.senses[is_kept])


@dataclass
class Corpus:
    """What the experiments run on.

    terms: Each term that has labels, with its senses and no cues.
    mentions: Each term's labelled mentions.
    sample: All that was read. Notes with no labels serve only the word vectors.
    """

    terms: dict[str, Term]
    mentions: dict[str, Mentions]
    sample: Sample
    n_folds: int

    @classmethod
    def read(
        cls, records: Iterable[Any], *, senses: Iterable[SenseRow] = (), n_folds: int = 10
    ) -> "Corpus":
        """Read labelled and unlabelled notes.

        senses (Iterable[dict]): Rows of a senses table, which name the senses behind `kb_id`s.
        """
        lexicon = with_rows(Lexicon(), senses)
        pipeline = PrivatePipeline(spacy.blank("en"))
        sample = read_sample(_without_unlabelled_spans(records), lexicon, pipeline)
        terms, mentions = {}, {}
        for name in sorted(name for name, pool in sample.pools.items() if pool.labels):
            term, pool = sample.lexicon[name], sample.pools[name]
            terms[name] = Term(name, term.senses, [], term.variants, term.match_case)
            indices = [term.sense_names.index(label) for label in pool.labels.values()]
            mentions[name] = Mentions([pool.contexts[i] for i in pool.labels], np.array(indices))
        if not terms:
            raise InputError(
                "The notes hold no labelled mention. Give notes whose `spans` have a `label`."
            )
        return cls(
            terms,
            mentions,
            Sample(sample.lexicon, {}, sample.notes, sample.n_notes, sample.language),
            n_folds,
        )

    def select(self, names: Sequence[str] = (), *, min_mentions: int = 1) -> list[str]:
        """The terms, of these or of all, that have two senses in use and enough mentions."""
        if unknown := [name for name in names if name not in self.terms]:
            raise InputError(
                f"The notes hold no labelled mention of {unknown[0]!r}. Check its letter case. "
                f"Their terms begin with {list(self.terms)[:10]}."
            )
        selected = [
            name
            for name, (contexts, senses) in self.mentions.items()
            if (not names or name in names)
            and len(contexts) >= min_mentions
            and len(set(senses.tolist())) > 1
            and len({self.folds[context.source] for context in contexts}) > 1
        ]
        if not selected:
            raise InputError(
                f"No term has {min_mentions} or more labelled mentions, of two or more senses and "
                "from two or more notes or patients. Lower --min-mentions, or give more labels."
            )
        return selected

    @cached_property
    def folds(self) -> dict[int, int]:
        """The fold of each patient or note. Each sense is spread as evenly as that allows.

        scikit-learn's StratifiedGroupKFold spreads them hardly more evenly, and
        took 14 s on MSH WSD where this takes 0.5 s, and every resumed run would pay that.
        """
        held = defaultdict(list)
        for name, (contexts, senses) in self.mentions.items():
            for context, sense in zip(contexts, senses.tolist(), strict=True):
                held[context.source].append((name, sense))
        totals = Counter(stratum for strata in held.values() for stratum in strata)
        sizes: dict[object, Ints] = defaultdict(lambda: np.zeros(self.n_folds, np.intp))
        folds = {}
        for source, strata in sorted(held.items()):
            rarest = min(strata, key=totals.__getitem__)
            fold = folds[source] = int(np.lexsort((sizes[()], sizes[rarest[0]], sizes[rarest]))[0])
            for name, sense in strata:
                for group in ((), name, (name, sense)):
                    sizes[group][fold] += 1
        return folds

    def split(self, mentions: Mentions, fold: int) -> tuple[Mentions, Mentions]:
        """The mentions to learn from, and those to test on."""
        is_test = np.array([self.folds[c.source] == fold for c in mentions.contexts], bool)
        return mentions.where(~is_test), mentions.where(is_test)

    def training_sample(self, fold: int) -> Sample:
        """All but one fold, with no labels. No note of that fold's patients is in it."""
        pools = {
            name: Pool(self.split(mentions, fold)[0].contexts)
            for name, mentions in self.mentions.items()
        }
        notes = [note for note in self.sample.notes if self.folds.get(note.source) != fold]
        n_notes = self.sample.n_notes - (len(self.sample.notes) - len(notes))
        return Sample(Lexicon(self.terms.values()), pools, notes, n_notes, self.sample.language)

    @cached_property
    def digest(self) -> str:
        """A hash that any other notes, labels or folds would change."""
        parts: list[object] = [self.n_folds, self.sample.n_notes, self.terms]
        parts += [(note.key, note.source) for note in self.sample.notes]
        for contexts, senses in self.mentions.values():
            parts += [[(c.key, self.folds[c.source]) for c in contexts], senses.tolist()]
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def with_hidden_names(term: Term) -> Term:
    """The term, with labels for its senses that match no word and no definition."""
    names = [NONE if name == NONE else f"qzxj{i}w" for i, name in enumerate(term.sense_names)]
    return Term(term.name, [Sense(name) for name in names], [], term.variants, term.match_case)


def _without_unlabelled_spans(records: Iterable[Mapping[str, Any]]) -> Iterator[Record]:
    """Where one text is given both with and without labels, the sample keeps the one with spans.

    So a test note cannot come back under another id as an unlabelled one.
    """
    for record in as_records(records):
        if not any("label" in span for span in record.get("spans", [])):
            record.pop("spans", None)
        yield record
