"""What the glossary reads with nothing taught, and what it adds to a user's own table."""

import math
import random

import pytest
import spacy

from spacy_wsd import ActiveLearner, InputError, evaluate, read_glossary, read_notes, save

RA = {"RA": ["room air", "rheumatoid arthritis"]}


def senses(nlp, text):
    return [mention["sense"] for mention in nlp(text)._.mentions if mention["sense"]]


def verdicts(nlp, text):
    return [mention["sense"] or mention["status"] for mention in nlp(text)._.mentions]


def labelled(text, term, label):
    start = text.index(term)
    span = {"start": start, "end": start + len(term), "term": term, "label": label}
    return {"text": text, "spans": [span]}


def test_a_sentence_of_shorthand(bare):
    assert senses(bare, "Pt c/o CP and SOB, sats 97% on RA. Hx of RA, on MTX.") == [
        "patient",
        "complains of",
        "chest pain",
        "shortness of breath",
        "saturations",
        "room air",
        "history",
        "rheumatoid arthritis",
        "methotrexate",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "It sat between us all day, or so I am told.",
        "PLAN: HOME AS SOON AS IT IS SAFE OR IF ASKED",
        "Jackson, MS 39201",
        "stage IV",
        "Take the tablet(s) each morning. CODE(S): none.",
        "PREOPERATIVE DIAGNOSIS (ES): Esophageal foreign body, upper endoscopy. Abscess(es).",
        "A loss of mass. All the T-shirts were O'Brien's.",
        "Write to ra@clinic.org or see www.ms.com.",
    ],
)
def test_ordinary_words_numerals_and_addresses_get_no_sense(bare, text):
    assert senses(bare, text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("IV fluids", {"IV": "intravenous"}),
        ("Endoscopic sphincterotomy (ES)", {"ES": "endoscopic sphincterotomy"}),
        ("CA-125 is 30", {"CA-125": "cancer antigen 125"}),
        ("G3P2", {"G3P2": "gravida 3, para 2"}),
        ("q.4-6h. p.r.n.", {"q.4-6h.": "every 4-6 hours", "p.r.n.": "as needed"}),
        ("L4-L5", {"L4": "fourth lumbar vertebra", "L5": "fifth lumbar vertebra"}),
        ("BP120/80", {"BP": "blood pressure"}),
        ("Gave 5mg and 10 mg.", {"mg": "milligram"}),
        ("Recurrent UTIs", {"UTIs": "urinary tract infection"}),
        ("Sent urine for C & S.", {"C & S": "culture and sensitivity"}),
        (
            "known copd, cxr clear",
            {"copd": "chronic obstructive pulmonary disease", "cxr": "chest x-ray"},
        ),
    ],
)
def test_families_and_forms(bare, text, expected):
    found = {mention["text"]: mention["sense"] for mention in bare(text)._.mentions}
    assert {text: sense and sense.lower() for text, sense in found.items()} == {
        text: sense.lower() for text, sense in expected.items()
    }


def test_a_list_of_families_is_read_whole(bare):
    text = "G3P2, q.4-6h. p.r.n., L4-L5, A&O x3, BP120/80, UTIs"
    for mention in reversed(bare(text)._.mentions):
        text = text[: mention["start"]] + text[mention["end"] :] if mention["sense"] else text
    assert not any(map(str.isalpha, text))


def test_the_explanation_is_exact_and_names_the_glossary(bare):
    doc = bare("Sats 97% on RA, and her joints are fine.")
    span = doc.spans["wsd"][-1]
    reasons = bare.get_pipe("informed_wsd").explain(span)
    top, second = sorted(span._.sense_scores.values(), reverse=True)[:2]
    assert sum(reason["weight"] for reason in reasons) == pytest.approx(
        math.log(top / second), 1e-4
    )
    assert {reason["source"] for reason in reasons} == {"glossary"}
    assert (reasons[0]["text"], reasons[0]["sense"]) == ("Sats", "room air")


def test_a_saved_pipeline_holds_the_glossarys_weights(bare, tmp_path, monkeypatch):
    save(bare, tmp_path / "model")
    text = "Pt c/o CP, 97% on RA."
    expected = bare(text)._.mentions
    monkeypatch.setattr("spacy_wsd.pipeline.component.glossary_model", lambda: None)
    assert spacy.load(tmp_path / "model")(text)._.mentions == expected


@pytest.mark.parametrize(
    ("lang", "config"), [("de", {}), ("en", {"glossary": False}), ("en", {"method": "wang2018.v1"})]
)
def test_without_the_glossary_nothing_is_known(fit, lang, config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("informed_wsd", config=config)
    with pytest.raises(InputError, match="not learnt anything"):
        nlp("RA")
    assert verdicts(fit(RA, lang=lang, **config), "Sats 97% on RA.") == ["unsure"]


def test_all_rows_and_ones_own_give_both(fit, bare):
    own = [{"term": "ra", "sense": "Room Air", "kb_id": "C1"}, {"term": "ZQX", "sense": "ward 9"}]
    nlp, text = (
        fit([*read_glossary(["RA", "SOB", "PO", "UTI"]), *own]),
        "SOB on ZQX, 97% on RA, UTIs, p.o.",
    )
    found = {mention["text"]: mention for mention in nlp(text)._.mentions}
    assert (found.pop("ZQX")["sense"], found["RA"]["kb_id"]) == ("ward 9", "C1")
    assert {text: m["scores"] for text, m in found.items()} == {
        m["text"]: pytest.approx(m["scores"], abs=0.01) for m in bare(text)._.mentions
    }


@pytest.mark.parametrize(
    "name",
    [
        "cerebrovascular accident",
        "Cerebral Vascular Accident",
        "stroke",
        "cerebrovascular accident (CVA)",
    ],
)
def test_a_users_sense_is_informed_under_any_of_its_names(fit, name):
    nlp = fit({"CVA": [name, "costovertebral angle"]})
    assert verdicts(nlp, "Left hemiparesis and aphasia since his CVA.") == [name]
    assert verdicts(nlp, "No CVA tenderness or flank pain.") == ["costovertebral angle"]
    assert list(nlp("CVA")._.mentions[0]["scores"]) == [name, "costovertebral angle"]


def test_a_sense_of_another_term_lends_its_description(fit):
    nlp = fit({"RhA": ["rheumatoid arthritis", "right atrium"]})
    assert verdicts(nlp, "Swollen joints from RhA, on methotrexate.") == ["rheumatoid arthritis"]


def test_codes_for_names_are_as_without_the_glossary(fit):
    notes = [
        labelled("Sats 97% on RA.", "RA", "C1"),
        labelled("RA flare, swollen joints.", "RA", "C2"),
    ]
    on, off = (fit({"RA": ["C1", "C2"]}, notes * 2, glossary=g) for g in (True, False))
    assert (
        on("Catheter in the RA, sats 97%")._.mentions
        == off("Catheter in the RA, sats 97%")._.mentions
    )


def test_a_users_own_words_and_examples_describe_a_sense_in_any_language(fit):
    rows = [
        {"term": "HWI", "sense": "Harnwegsinfekt", "words": "Urin;Dysurie;Antibiotikum"},
        {
            "term": "HWI",
            "sense": "Hinterwandinfarkt",
            "examples": ["EKG zeigt alten HWI nach Stent"],
        },
    ]
    nlp = fit(rows, lang="de")
    assert verdicts(nlp, "Dysurie bei HWI.") == ["Harnwegsinfekt"]
    assert verdicts(nlp, "Stent nach HWI.") == ["Hinterwandinfarkt"]


def test_a_rival_makes_a_mention_unfamiliar_and_the_report_names_it(spacy_wsd_command, tmp_path):
    (tmp_path / "senses.csv").write_text("term,sense\nRA,rheumatoid arthritis\n")
    (tmp_path / "notes.csv").write_text("text\n97% on RA\nRA flare on methotrexate\n")
    files = tmp_path / "notes.csv", "--senses", tmp_path / "senses.csv", "-o", tmp_path / "model"
    assert "likely missing: room air (1)" in spacy_wsd_command("train", *files)
    nlp = spacy.load(tmp_path / "model")
    assert verdicts(nlp, "97% on RA") == ["unfamiliar"]
    assert verdicts(nlp, "RA flare on methotrexate") == ["rheumatoid arthritis"]


def test_three_answers_give_a_site_its_own_sense(bare):
    rng = random.Random(0)
    words = [
        "caseworker",
        "housing",
        "transport",
        "benefits",
        "enrolled",
        "home",
        "services",
        "aide",
    ]
    notes = [f"Referred to CAP for {' and '.join(rng.sample(words, 3))}." for _ in range(40)]
    learner = ActiveLearner(bare, [*notes, "Admitted with CAP and fever, on azithromycin."])
    learner.add_sense("CAP", "community alternatives program")
    for hit in learner.search("CAP", "Referred", limit=3):
        learner.answer(hit.question, "community alternatives program")
    assert senses(learner.nlp, "Referred to CAP for transport and housing.") == [
        "community alternatives program"
    ]
    assert "community-acquired pneumonia" in senses(learner.nlp, "RLL CAP, on ceftriaxone")


def test_a_cue_overrules_the_glossary(fit):
    rows = [
        {"term": "RA", "sense": "room air"},
        {"term": "RA", "sense": "right atrium", "cues": ["ward 9"]},
    ]
    assert verdicts(fit(RA), "Stable on RA in ward 9.") == ["room air"]
    assert verdicts(fit(rows), "RA in ward 9.") == ["right atrium"]


def test_notes_alone_keep_every_term_and_labels_keep_only_their_own(fit):
    assert senses(fit(notes=["Sats 97% on RA."]), "Had a CABG.") == ["coronary artery bypass graft"]
    late_label = ["Had a CABG."] * 3000 + [labelled("Sats 97% on RA.", "RA", "room air")]
    assert [m["term"] for m in fit(notes=late_label)("CABG, 97% on RA")._.mentions] == ["RA"]


@pytest.fixture
def taught(fit):
    notes = [
        labelled(f"The ZQ {w}.", "ZQ", "gate") for w in ("opened wide", "was locked", "swung shut")
    ]
    notes += [
        labelled(f"Gave ZQ {w}.", "ZQ", "drug") for w in ("by mouth", "at night", "with food")
    ]
    notes = [{**note, "id": f"{i}-{copy}"} for i, note in enumerate(notes) for copy in range(3)]
    return fit(
        [{"term": "ZQ", "sense": "gate", "cues": ["hinge"]}, {"term": "ZQ", "sense": "drug"}], notes
    )


def test_resuming_on_nothing_changes_nothing(taught):
    texts = ["The ZQ was locked.", "Gave ZQ at night.", "ZQ hinge"]
    before = [taught(text)._.mentions for text in texts]
    taught.get_pipe("informed_wsd").fit([], resume=True)
    for text, [mention] in zip(texts, before, strict=True):
        scores = pytest.approx(mention["scores"], abs=1e-6)
        assert taught(text)._.mentions == [{**mention, "scores": scores}]


def test_train_goes_on_from_a_taught_base(taught, spacy_wsd_command, tmp_path):
    import srsly

    save(taught, tmp_path / "first")
    more = [
        labelled(f"ZQ {w}.", "ZQ", "drug")
        for w in ("caused a rash", "rash is worse", "gave a rash")
    ]
    srsly.write_jsonl(tmp_path / "more.jsonl", more)
    arguments = tmp_path / "more.jsonl", "--base", tmp_path / "first", "-o", tmp_path / "second"
    spacy_wsd_command("train", *arguments)
    second = spacy.load(tmp_path / "second")
    assert verdicts(second, "The ZQ was locked.") == ["gate"]
    assert verdicts(taught, "A rash from ZQ.") != ["drug"] == verdicts(second, "A rash from ZQ.")
    with pytest.raises(SystemExit, match="cannot go on"):
        spacy_wsd_command("train", *arguments, "--method", "wang2018.v1")


def test_train_takes_terms_and_a_method(spacy_wsd_command, demo, tmp_path):
    (tmp_path / "notes.txt").write_text("Sats 97% on RA. PT and INR are high. Had a CABG.")
    spacy_wsd_command("train", tmp_path / "notes.txt", "--terms", "ra, PT", "-o", tmp_path / "a")
    nlp = spacy.load(tmp_path / "a")
    assert senses(nlp, "Sats 97% on RA. Had a CABG.") == ["room air"]
    spacy_wsd_command(
        "train", demo / "notes.jsonl", "--method", "wang2018.v1", "-o", tmp_path / "b"
    )
    assert spacy.load(tmp_path / "b").get_pipe("informed_wsd").method == "wang2018.v1"


def test_real_notes_adapt_the_prior_and_resuming_keeps_that(fit, corpora):
    notes = list(read_notes(corpora / "mtsamples" / "notes.jsonl"))[::4]
    nlp, text = fit(read_glossary(["RA", "PDA"]), notes), "The PDA was grafted with a vein."
    wsd, [before] = nlp.get_pipe("informed_wsd"), nlp(text)._.mentions
    reasons = wsd.explain((doc := nlp(text)).spans["wsd"][0])
    assert {reason["source"] for reason in reasons} == {"glossary", "notes"}
    top, second = sorted(doc._.mentions[0]["scores"].values(), reverse=True)[:2]
    assert sum(reason["weight"] for reason in reasons) == pytest.approx(
        math.log(top / second), 1e-3
    )
    wsd.fit([], resume=True)
    assert nlp(text)._.mentions[0]["scores"] == pytest.approx(before["scores"], rel=1e-3)


def test_a_sense_that_the_glossary_has_too_takes_the_users_name(spacy_wsd_command, tmp_path):
    (tmp_path / "own.csv").write_text("term,sense,kb_id\nRA,right atrial,A1\nRA,rose allergy,\n")
    (tmp_path / "notes.txt").write_text("Sats 97% on RA.")
    options = "--terms", "RA", "--senses", tmp_path / "own.csv", "-o", tmp_path / "model"
    spacy_wsd_command("train", tmp_path / "notes.txt", *options)
    [mention] = spacy.load(tmp_path / "model")("The echocardiogram shows a dilated RA.")._.mentions
    assert (mention["sense"], mention["kb_id"]) == ("right atrial", "A1")
    assert {"room air", "rose allergy"} < set(mention["scores"])
    assert "right atrium" not in mention["scores"]


def test_notes_tell_which_sense_is_common_at_the_site(fit):
    rng = random.Random(0)
    words = [word for row in read_glossary()[:3000] for word in row["words"] if word.islower()]
    filler = [" ".join(rng.sample(words, 200)) for _ in range(400)]

    def share_of_palsy(text):
        notes = [*filler, *(f"{text} Visit {i}." for i in range(40))]
        [mention] = fit(read_glossary(["CP"]), notes)("Known CP.")._.mentions
        return mention["scores"]["cerebral palsy"]

    at_a_childrens_clinic = share_of_palsy("Child with spastic quadriplegic CP, in a wheelchair.")
    assert at_a_childrens_clinic > 3 * share_of_palsy("Substernal CP radiating to the left arm.")


def test_a_label_may_spell_a_sense_of_the_glossary_otherwise(bare):
    notes = [labelled("Resting tremor from PD, on levodopa.", "PD", "Parkinson disease")]
    scores = evaluate(bare.get_pipe("informed_wsd"), notes)
    assert (scores["wsd_unknown_labels"], scores["wsd_acc"]) == (0, 1)
