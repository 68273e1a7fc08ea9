"""The verbs `constrain` and `design`."""
