"""Prodigy recipes, installed as `spacy_wsd.recipes`. Only Prodigy imports them."""
