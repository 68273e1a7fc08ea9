"""The verb `check`: tests of a perturbed-parameter ensemble against observations."""
