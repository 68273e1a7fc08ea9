"""From the runs and the observations to the posterior, which `posterior.py` states."""
