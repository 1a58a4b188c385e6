"""Handing senses to scispaCy's linker, which looks up `ent._.long_form` in place of the text."""

from spacy.tokens import Doc, Span

from spacy_wsd.pipeline.annotations import get_mentions, mention_of


def register_long_forms() -> None:
    """Register what scispaCy's abbreviation detector would. The linker looks for both."""
    if not Doc.has_extension("abbreviations"):
        Doc.set_extension("abbreviations", default=[])
    if not Span.has_extension("long_form"):
        Span.set_extension("long_form", default=None)


def set_long_forms(doc: Doc) -> Doc:
    """Spell out the senses in each entity: `RA flare` becomes `rheumatoid arthritis flare`."""
    register_long_forms()
    mentions = {m["start"]: m for m in get_mentions(doc) if m["sense"]}
    for ent in doc.ents:
        if (mention := mention_of(ent)) and mention["sense"]:
            ent._.long_form = mention["sense"]
            continue
        text, offset = ent.text, ent.start_char
        for start in reversed(range(offset, ent.end_char)):
            if (mention := mentions.get(start)) and mention["end"] <= ent.end_char:
                text = (
                    f"{text[: start - offset]}{mention['sense']}{text[mention['end'] - offset :]}"
                )
                ent._.long_form = text
    return doc
