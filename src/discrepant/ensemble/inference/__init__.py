"""Ranking the observations among the members, and finding the outputs to blame."""
