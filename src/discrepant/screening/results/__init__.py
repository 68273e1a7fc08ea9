"""The labelled results, and their verdicts."""
