"""The methods `pips` and `rdvs`: other priors on the same likelihood."""
