"""Candidate terms and senses from raw notes."""

from spacy_wsd.discovery.inventory import read_inventory
from spacy_wsd.discovery.search import Discovery, discover

__all__ = ["Discovery", "discover", "read_inventory"]
