"""medspaCy and scispaCy, tried for real. Each needs an older stack than the newest spaCy's."""

import pytest
import spacy
from spacy.tokens import Span

from spacy_wsd import save

SENSES = [
    {"term": "MS", "sense": "multiple sclerosis", "cues": ["history of", "relapse"]},
    {"term": "MS", "sense": "mitral stenosis", "cues": ["valve"]},
    {"term": "RA", "sense": "room air"},
    {"term": "RA", "sense": "rheumatoid arthritis", "cues": ["flare", "methotrexate"]},
]
CUES = [{"term": "RA", "label": "room air", "pattern": [{"LIKE_NUM": True}, {"ORTH": "%"}]}]


def teach(nlp, notes=(), **settings):
    wsd = nlp.add_pipe("informed_wsd", **settings)
    wsd.add_senses(SENSES)
    wsd.add_cues(CUES)
    wsd.fit(notes)
    return nlp


def clinical_pipeline(use_group):
    medspacy = pytest.importorskip("medspacy")
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    teach(nlp, config={"annotate_ents": not use_group})
    config = {"input_span_type": "group", "span_group_name": "wsd"} if use_group else {}
    nlp.add_pipe("medspacy_context", config=config)
    nlp.add_pipe("medspacy_sectionizer", config=config)
    return nlp


@pytest.mark.parametrize("use_group", [True, False])
def test_senses_feed_context_and_the_sectionizer(use_group):
    nlp = clinical_pipeline(use_group)

    def facts(text):
        doc = nlp(text)
        spans = doc.spans["wsd"] if use_group else doc.ents
        return [(s._.sense, s._.is_negated, s._.is_family, s._.section_category) for s in spans]

    assert facts("no history of MS") == [("multiple sclerosis", True, False, None)]
    assert facts("Physical Exam: 98%RA.\n\nFamily History: Mother has RA, on methotrexate.") == [
        ("room air", False, False, "physical_exam"),
        ("rheumatoid arthritis", False, True, "family_history"),
    ]


def test_medspacys_own_entities_get_a_sense():
    medspacy = pytest.importorskip("medspacy")
    from medspacy.ner import TargetRule

    nlp = medspacy.load()
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule("MS", "PROBLEM")])
    doc = teach(nlp, ["98% on RA"], before="medspacy_context")("no history of MS")
    assert [(e.label_, e._.sense, e._.is_negated) for e in doc.ents] == [
        ("PROBLEM", "multiple sclerosis", True)
    ]


def test_a_saved_component_can_be_sourced_into_medspacy(tmp_path):
    medspacy = pytest.importorskip("medspacy")
    save(teach(spacy.blank("en")), tmp_path)
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    nlp.add_pipe("informed_wsd", source=spacy.load(tmp_path))
    nlp.add_pipe("medspacy_context", config={"input_span_type": "group", "span_group_name": "wsd"})
    doc = nlp("No history of MS. Today 98%RA.")
    assert [(span.text, span.label_, span._.is_negated) for span in doc.spans["wsd"]] == [
        ("MS", "multiple sclerosis", True),
        ("RA", "room air", False),
    ]


def test_long_forms_spell_out_the_senses_inside_an_entity():
    nlp = teach(spacy.blank("en"))
    nlp.add_pipe("wsd_long_forms")
    doc = nlp.make_doc("MS relapse and RA flare, with fever")
    doc.ents = [Span(doc, 0, 5, "ENTITY"), Span(doc, 7, 8, "ENTITY")]
    expected = ["multiple sclerosis relapse and rheumatoid arthritis flare", None]
    assert [ent._.long_form for ent in nlp(doc).ents] == expected


@pytest.fixture
def linker():
    """scispaCy's linker, on a knowledge base in which `RA` alone is ambiguous."""
    linking = pytest.importorskip("scispacy.linking")
    import nmslib
    from scispacy.candidate_generation import CandidateGenerator
    from scispacy.linking_utils import Entity, KnowledgeBase
    from sklearn.feature_extraction.text import TfidfVectorizer

    names = {"K1": "room air", "K2": "rheumatoid arthritis"}
    kb = KnowledgeBase([Entity(key, name, ["RA"], [], name) for key, name in names.items()])
    aliases = list(kb.alias_to_cuis)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    index = nmslib.init("cosinesimil_sparse", data_type=nmslib.DataType.SPARSE_VECTOR)
    index.addDataPointBatch(vectorizer.fit_transform(aliases))
    index.createIndex()
    generator = CandidateGenerator(index, vectorizer, aliases, kb)
    return linking.EntityLinker(candidate_generator=generator)


def test_scispacys_linker_looks_up_the_chosen_sense(linker):
    nlp = teach(spacy.blank("en"), config={"annotate_ents": True})

    def links():
        doc = linker(nlp("Sats 98% on RA.\nNo change in the RA, on methotrexate."))
        return [sorted(key for key, _ in ent._.kb_ents) for ent in doc.ents]

    assert links() == [["K1", "K2"], ["K1", "K2"]]
    nlp.add_pipe("wsd_long_forms")
    assert links() == [["K1"], ["K2"]]


def test_the_sense_corrects_scispacys_abbreviation_detector(linker):
    import scispacy.abbreviation  # noqa: F401

    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_detector")
    teach(nlp, config={"annotate_ents": True}).add_pipe("wsd_long_forms")
    doc = linker(nlp("Has rheumatoid arthritis (RA). Lungs are clear. Sats 98% on RA."))
    assert [ent._.kb_ents[0][0] for ent in doc.ents] == ["K2", "K1"]
