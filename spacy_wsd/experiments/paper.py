"""Tables 3 and 4 of Wang et al. (2018)."""

from collections import defaultdict

import numpy as np

from spacy_wsd.experiments import metrics
from spacy_wsd.experiments.corpus import Corpus, Mentions
from spacy_wsd.experiments.metrics import Curves, Results, area, mean_over_terms
from spacy_wsd.experiments.settings import GROUPS
from spacy_wsd.experiments.tables import answers_to_90, markdown

_BASELINES = ("random", "active", "req-rec")
_MARKS = {"active": "*", "req-rec": "†"}


def paper_curves(results: Results) -> dict[str, Curves]:
    """Each term's curves in the paper's settings, or nothing unless all of them were run.

    "informed" is the mean of the best case and the worst.
    """
    if not results.keys() >= set(GROUPS["paper"]):
        return {}
    curves: dict[str, Curves] = {name: metrics.curves(results[name]) for name in GROUPS["paper"]}
    best, worst = curves["provide-1"], curves["highlight-3"]
    informed = {term: (best[term] + worst[term]) / 2 for term in best}
    return {name: curves[name] for name in _BASELINES} | {"informed": informed} | curves


def table_3(results: Results) -> str:
    """Each setting's ALC, marked where it is significantly above a baseline's."""
    curves, rows = paper_curves(results), []
    for name, own in curves.items():
        marks = [
            mark
            for baseline, mark in _MARKS.items()
            if name not in _BASELINES and metrics.is_significantly_ahead(own, curves[baseline])
        ]
        curve = mean_over_terms(own)
        rows.append([name, f"{area(curve):.4f} {''.join(marks)}".strip(), answers_to_90(curve)])
    return markdown(["setting", "ALC", "answers to 90%"], rows)


def table_4(results: Results, corpus: Corpus) -> str:
    """The ALC by kind of term, and for how many terms informed learning is ahead."""
    curves, kinds, rows = paper_curves(results), defaultdict(list), []
    for term in curves.get("informed", ()):
        kinds[kind_of(corpus.mentions[term])].append(term)
    for kind, terms in sorted(kinds.items()):
        own = {name: {term: curves[name][term] for term in terms} for name in curves}
        areas = [area(mean_over_terms(own[name])) for name in (*_BASELINES, "informed")]
        leads = [np.sum(metrics.area_gaps(own["informed"], own[name]) > 0) for name in _MARKS]
        rows.append([kind, len(terms), *areas, *(f"{n} ({n / len(terms):.0%})" for n in leads)])
    leads_header = [f"informed above {name}" for name in _MARKS]
    return markdown(["kind", "terms", *_BASELINES, "informed", *leads_header], rows)


def kind_of(mentions: Mentions) -> str:
    """Whether all, some or none of a term's senses are mostly spelt like `RA`, `pI` or `Fe`."""
    spellings = [context.spelling.partition(" ")[0] for context in mentions.contexts]
    is_short = np.array([len(word) <= 2 or _has_inner_capital(word) for word in spellings])
    by_sense = [is_short[mentions.senses == s].mean() > 0.5 for s in np.unique(mentions.senses)]
    return "abbreviations" if all(by_sense) else "both" if any(by_sense) else "words"


def _has_inner_capital(word: str) -> bool:
    return any(part[1:] != part[1:].lower() for part in word.split("-"))
