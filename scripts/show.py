"""Print what a pipeline makes of some sentences: python scripts/show.py PIPELINE TEXT..."""

import sys

from spacy.language import Language

from spacy_wsd import InputError, expand
from spacy_wsd.pipeline.loading import load_pipeline


def show(nlp: Language, text: str) -> None:
    """Print a sentence spelt out, and the words that decided each ambiguous term."""
    doc, wsd = nlp(text), nlp.get_pipe("informed_wsd")
    print(f"\n{text}\n{expand(doc, replace=True)}")
    for span, mention in zip(doc.spans["wsd"], doc._.mentions, strict=True):
        if not (sense := mention["sense"]):
            print(f"  {mention['text']}: {mention['status']}")
        elif len(mention["scores"]) > 1:
            words = [
                reason["text"].lower()
                for reason in wsd.explain(span)
                if reason["sense"] == sense and reason["kind"] in ("cue", "word", "neighbour")
            ]
            words = [word for word in dict.fromkeys(words) if word[:2].isalpha() and word[1:]]
            because = f", from {', '.join(words[:2])}" if words else ""
            print(f"  {mention['text']} = {sense} ({mention['scores'][sense]:.0%}){because}")


if __name__ == "__main__":
    try:
        pipeline, _ = load_pipeline(sys.argv[1])
    except InputError as error:
        sys.exit(f"Error: {error}")
    for sentence in sys.argv[2:]:
        show(pipeline, sentence)
