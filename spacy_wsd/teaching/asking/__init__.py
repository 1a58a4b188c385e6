"""Choosing what to ask, from each term's pool and present model."""
