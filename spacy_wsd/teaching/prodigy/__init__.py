"""The learner and the audit as Prodigy's cards."""
