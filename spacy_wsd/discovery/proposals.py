"""What is proposed for one term, and its rows in the senses table."""

from dataclasses import dataclass
from typing import Any, Literal

Grounds = Literal["definitions", "contexts", "none", "unnamed"]


@dataclass(frozen=True)
class ProposedSense:
    """A row of the table. One whose name is empty is for the expert to name.

    share: Of the term's mentions, as far as their contexts tell.
    definitions: The number of notes that define the term so.
    is_new: Whether the glossary lacks it.
    """

    name: str
    kb_id: str
    synonyms: list[str]
    cues: list[str]
    share: float
    definitions: int
    evidence: Grounds
    is_new: bool


@dataclass(frozen=True)
class Proposal:
    """A term with its senses, the commonest first.

    errors: About how many mentions a look-up of the glossary's commonest sense would get wrong.
    unexplained: The share of mentions that no sense explains.
    other_senses: The inventory's senses that have no row.
    """

    term: str
    variants: list[str]
    match_case: bool | None
    senses: list[ProposedSense]
    mentions: int
    errors: float
    unexplained: float
    other_senses: list[str]

    def rows(self) -> list[dict[str, Any]]:
        """The rows for the senses table. Each stands alone, so they can be sorted or deleted."""
        return [
            {
                "term": self.term,
                "sense": sense.name,
                "kb_id": sense.kb_id,
                "variants": self.variants,
                "cues": sense.cues,
                "new": sense.is_new,
                "evidence": sense.evidence,
                "share": round(sense.share, 2),
                "definitions": sense.definitions,
                "mentions": self.mentions,
                "errors": round(self.errors, 1),
                "unexplained": round(self.unexplained, 2),
                "other_senses": self.other_senses if sense is self.senses[0] else [],
                "synonyms": sense.synonyms,
                "match_case": self.match_case,
                "match_forms": True,
            }
            for sense in self.senses
        ]
