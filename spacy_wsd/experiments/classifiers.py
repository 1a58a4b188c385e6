"""The classifiers and feature sets of the paper on supervised WSD with word embeddings."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.errors import InputError
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.model.loss import Floats
from spacy_wsd.pipeline.loading import load_base
from spacy_wsd.text.words import Ints

#: The source of vectors that is trained on the notes. Any other source is a spaCy pipeline.
WORD2VEC = "word2vec"

#: Gives the vectors of some words, and zeros for those that it does not know.
Vectors = Callable[[Sequence[str]], Floats]

#: Each classifier's module in scikit-learn, its class, and what differs from the defaults.
CLASSIFIERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "decision tree": ("tree", "DecisionTreeClassifier", {"random_state": 0}),
    "5 nearest neighbours": ("neighbors", "KNeighborsClassifier", {}),
    "passive-aggressive": (
        "linear_model",
        "SGDClassifier",
        {"penalty": None, "learning_rate": "pa1", "eta0": 1.0, "random_state": 0},
    ),
    "ridge": ("linear_model", "RidgeClassifier", {}),
    "SVM by SGD": ("linear_model", "SGDClassifier", {"random_state": 0}),
    "linear SVC": ("svm", "LinearSVC", {"dual": "auto", "random_state": 0}),
}


def feature_sets(sources: Sequence[str]) -> dict[str, tuple[tuple[int, ...], str | None]]:
    """Each feature set's lengths of n-grams and source of vectors. The first source joins all."""
    sets: dict[str, tuple[tuple[int, ...], str | None]] = {
        "unigrams": ((1,), None),
        "bigrams": ((2,), None),
        "both": ((1, 2), None),
    }
    sets.update({source: ((), source) for source in sources})
    sets.update({f"both + {source}": ((1, 2), source) for source in sources[:1]})
    return sets


def classify(name: str, train: Any, senses: Ints, test: Any) -> Ints:
    """Fit one classifier, and predict."""
    if len(set(senses.tolist())) < 2 or not train.shape[1]:
        return np.full(test.shape[0], np.bincount(senses).argmax())
    module, kind, settings = CLASSIFIERS[name]
    classifier = getattr(import_extra(f"sklearn.{module}", "compare"), kind)(**settings)
    if hasattr(classifier, "n_neighbors"):
        classifier.n_neighbors = min(classifier.n_neighbors, len(senses))
    return classifier.fit(train, senses).predict(test)


class Ngrams:
    """The counts of unigrams and bigrams in some texts, without stop words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def _counted(self) -> tuple[Any, NDArray, list[str]]:
        analyze = _analyzer((1, 2))
        counter = _text_module().CountVectorizer(analyzer=lambda text: analyze(text) or [""])
        counts = counter.fit_transform(self._texts)
        names = counter.get_feature_names_out().tolist()
        lengths = np.array([1 + (" " in name) for name in names], np.int8)
        return counts, lengths, [name for name in names if " " not in name]

    def features(
        self, is_test: NDArray[np.bool_], lengths: Sequence[int], vectors: Vectors | None
    ) -> tuple[Any, Any]:
        """The training and the test matrix: tf-idf n-grams, then the tf-idf mean of vectors."""
        counts, all_lengths, words = self._counted
        blocks = []
        if lengths:
            is_seen = counts[~is_test].getnnz(axis=0) > 0
            blocks.append(_tf_idf(counts[:, is_seen & np.isin(all_lengths, lengths)], is_test))
        if vectors:
            table = vectors(words)
            weights = _tf_idf(counts[:, all_lengths == 1], is_test)
            totals = weights @ table.any(axis=1)
            blocks.append(weights @ table / totals.clip(min=1e-9)[:, None])
        matrix = blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, "csr")
        return matrix[~is_test], matrix[is_test]


def train_word2vec(texts: Sequence[str]) -> Vectors:
    """Train 100 dimensions with a window of 5 words, in one thread so that runs agree."""
    models = import_extra("gensim.models", "word2vec")
    model = models.Word2Vec(vector_size=100, window=5, workers=1, seed=0)
    analyze, known = _analyzer((1, 1)), dict[str, str]()
    sentences = [[known.setdefault(word, word) for word in analyze(text)] for text in texts]
    model.build_vocab(sentences)
    if len(model.wv):
        model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    return _lookup(model.wv.key_to_index, model.wv.vectors)


def load_vectors(pipeline: str) -> Vectors:
    """The word vectors of a spaCy pipeline."""
    vocab = load_base(pipeline).vocab
    if not vocab.vectors.size:
        raise InputError(
            f"{pipeline}: the pipeline has no word vectors. Give one that has, such as "
            f"en_core_web_md, or {WORD2VEC} to train them on the notes."
        )
    return lambda words: np.array([vocab.get_vector(word) for word in words])


def _lookup(rows: Mapping[str, int], table: Floats) -> Vectors:
    padded = np.vstack([table, np.zeros(table.shape[1], table.dtype)])
    return lambda words: padded[[rows.get(word, -1) for word in words]]


def _tf_idf(counts: Any, is_test: NDArray[np.bool_]) -> Any:
    if not counts.shape[1]:
        return counts
    return _text_module().TfidfTransformer().fit(counts[~is_test]).transform(counts)


def _analyzer(lengths: tuple[int, int]) -> Callable[[str], list[str]]:
    counter = _text_module().CountVectorizer(stop_words="english", ngram_range=lengths)
    return counter.build_analyzer()


def _text_module() -> Any:
    return import_extra("sklearn.feature_extraction.text", "compare")
