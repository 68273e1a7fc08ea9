"""The statistical model. `posterior` states it."""
