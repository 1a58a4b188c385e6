"""Print what a pipeline makes of some sentences: python scripts/show.py PIPELINE TEXT..."""

import sys

import spacy

nlp = spacy.load(sys.argv[1])
wsd = nlp.get_pipe("informed_wsd")
for doc in nlp.pipe(sys.argv[2:]):
    print(f"\n{doc.text}")
    for span, mention in zip(doc.spans["wsd"], doc._.mentions, strict=True):
        if sense := mention["sense"]:
            words = (r["text"] for r in wsd.explain(span) if r["sense"] == sense and r["text"])
            reasons = ", ".join([word for word in dict.fromkeys(words) if "{" not in word][:3])
            print(
                f"  {mention['text']} = {sense} ({mention['scores'][sense]:.0%}), from: {reasons}"
            )
        else:
            print(f"  {mention['text']}: {mention['status']}")
