"""Measuring a pipeline on a blind random sample."""
