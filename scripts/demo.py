"""Measure what notes, answers and cues add to the glossary: python scripts/demo.py CORPUS OUTPUT"""

import sys
from pathlib import Path

import spacy
from wasabi import table

from spacy_wsd import evaluate, read_cues, read_notes, read_senses, save

SCORES = {"accuracy": "wsd_acc", "answered": "wsd_coverage", "of those, right": "wsd_answered_acc"}

corpus, output = map(Path, sys.argv[1:])
senses, cues = list(read_senses(corpus / "senses.csv")), list(read_cues(corpus / "cues.jsonl"))
notes, test = list(read_notes(corpus / "notes.jsonl")), list(read_notes(corpus / "test.jsonl"))
# The labels use the corpus's own names for the senses, so each stage is given those.
names = [{**row, "cues": []} for row in senses]
texts = [note["text"] for note in notes]
n_answers = sum(len(note.get("spans", [])) for note in notes)
n_cues = len(cues) + sum(len(row.get("cues", [])) for row in senses)
stages = {
    "the glossary, and the senses' names": (names, [], []),
    f"and {len(notes)} short notes": (names, [], texts),
    f"and {n_answers} answers": (names, [], notes),
    f"and {n_cues} cues": (senses, cues, notes),
}

rows = []
for stage, (sense_rows, cue_rows, records) in stages.items():
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(sense_rows)
    wsd.add_cues(cue_rows)
    wsd.fit(records)
    scores = evaluate(wsd, test)
    rows.append([stage, *(f"{scores[key]:.0%}" for key in SCORES.values())])
save(nlp, output)

terms = ", ".join(scores["wsd_per_term"])
print(f"\nScores on {scores['wsd_mentions']} mentions of {terms}, in other notes:")
print(table(rows, ["given", *SCORES], divider=True, aligns=("l", "r", "r", "r"), max_col=40))
print("The demo corpus is model-written and model-labelled, with rare senses as common as usual")
print(f"ones. For real notes, see docs/results.md. The last pipeline is in {output}.")
