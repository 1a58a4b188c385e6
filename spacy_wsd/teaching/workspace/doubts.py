"""How much the prior doubts each term, so that terms can be ranked before any is fitted."""

from collections.abc import Iterator

import numpy as np

from spacy_wsd.training.sample import Sample
from spacy_wsd.training.site import Site

#: A term's doubt is judged on this many mentions.
_MOST_MENTIONS = 60
#: An unfamiliar context is taken to be wrong at least this often.
_UNFAMILIAR_DOUBT = 0.5


def prior_doubts(sample: Sample, site: Site) -> Iterator[tuple[str, float]]:
    """For each term that the prior knows, the share of mentions that it expects to get wrong."""
    for term in sample.lexicon:
        pool = sample.pools.get(term.name)
        if len(term.senses) > 1 and pool and pool.contexts:
            # A pool is in the order of its keys, so any part of it is a random sample.
            contexts = site.read(pool.contexts[:_MOST_MENTIONS])
            table = site.prior_of(term)
            if all(table.outputs[0].is_informed):
                prediction = contexts.predict(table, term)
                least = _UNFAMILIAR_DOUBT * (prediction.familiarity < 0)
                doubts = np.maximum(1 - prediction.probabilities.max(axis=1), least)
                yield term.name, float(doubts.mean())
