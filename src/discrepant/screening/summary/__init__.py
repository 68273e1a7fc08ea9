"""From draws to numbers: effects, parameters, errors and predictions."""
