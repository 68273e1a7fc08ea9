"""What messages call the two sides of a comparison."""

ENSEMBLE = "the ensemble"
OBSERVATIONS = "the observations"
