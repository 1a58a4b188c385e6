import pytest
import spacy


@pytest.fixture(scope="package")
def bare():
    """A pipeline that has been given nothing."""
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd")
    return nlp


@pytest.fixture
def fit():
    """Fit a pipeline on default settings. `senses` gives the senses' names of each term."""

    def fit(senses=(), notes=(), *, lang="en", **config):
        nlp = spacy.blank(lang)
        wsd = nlp.add_pipe("informed_wsd", config=config)
        if isinstance(senses, dict):
            senses = [{"term": term, "sense": name} for term in senses for name in senses[term]]
        wsd.add_senses(senses)
        wsd.fit(notes)
        return nlp

    return fit
