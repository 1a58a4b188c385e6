"""Print what a pipeline makes of some sentences: python scripts/show.py PIPELINE TEXT..."""

import sys

import spacy

nlp = spacy.load(sys.argv[1])
wsd = nlp.get_pipe("informed_wsd")
for doc in nlp.pipe(sys.argv[2:]):
    print(f"\n{doc.text}")
    for span, mention in zip(doc.spans["wsd"], doc._.mentions, strict=True):
        if sense := mention["sense"]:
            words = [r["text"].lower() for r in wsd.explain(span) if r["sense"] == sense]
            words = [word for word in dict.fromkeys(words) if word[:1].isalpha()]
            probability = mention["scores"][sense]
            print(f"  {mention['text']} = {sense} ({probability:.0%}), from {', '.join(words[:2])}")
        else:
            print(f"  {mention['text']}: {mention['status']}")
