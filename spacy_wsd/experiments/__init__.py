"""Simulated experts, learning curves and the comparison of classifiers."""
