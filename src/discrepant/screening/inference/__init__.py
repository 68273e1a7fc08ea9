"""The search for the posterior's modes, and sampling from it."""
