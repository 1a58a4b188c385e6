"""The senses table that comes with the package, and the prior that is made from it."""
