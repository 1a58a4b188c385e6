"""Making the glossary's own model. After editing a row, run this module."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from spacy.lang.en.stop_words import STOP_WORDS

from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.glossary.compiled import COMPILED, glossary_digest
from spacy_wsd.glossary.prior import Prior
from spacy_wsd.glossary.profiles import count_features, make_profiles
from spacy_wsd.glossary.reading import load_glossary
from spacy_wsd.model.vectors import profile_vectors
from spacy_wsd.prediction.files import dump_model
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.text.extractors import NearnessExtractor
from spacy_wsd.text.features import Kind, details_of, kinds_of
from spacy_wsd.text.stems import Stems
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.text.vocabulary import NO_VOCABULARY, Vocabulary

_TOPIC_DIMS = 48


def learn_stems(terms: Iterable[Term]) -> Stems:
    """The idf of each stem over the described senses, and vectors from its company there."""
    senses = [(term, sense) for term in terms for sense in term.senses if sense.is_described]
    counts = count_features(senses)
    keys, sizes = np.unique(
        details_of(counts.features[kinds_of(counts.features) == Kind.STEM]), return_counts=True
    )
    idf = np.log((1 + len(senses)) / (1 + sizes), dtype=np.float32)
    stems = Stems(Vocabulary(keys, idf), np.zeros((len(keys), 0)))
    owners, features, values = make_profiles(counts, stems)[0]
    profiles = sparse.csr_array((values, (owners, stems.ids(features))), (len(senses), len(keys)))
    vectors = profile_vectors(profiles, _TOPIC_DIMS).astype(np.float16)
    return Stems(stems.vocabulary, vectors, vectors.shape[1])


def compile_model(terms: Iterable[Term]) -> FoldedModel:
    """The model of some described terms, from them alone."""
    terms = list(terms)
    prior = Prior(frozenset(STOP_WORDS), learn_stems(terms), uses_glossary=False)
    extractor = NearnessExtractor(NO_VOCABULARY, prior.stems)
    lexicon = Lexicon(map(prior.fitted_term, terms))
    return FoldedModel(lexicon, extractor, prior.table(terms), prior.stop_words)


if __name__ == "__main__":
    for name, data in dump_model(compile_model(load_glossary()), rows=glossary_digest()).items():
        with atomic_path(COMPILED / name) as draft:
            draft.write_bytes(data)
