"""Learning from an expert: the active learner, its workspace and the audit."""
