"""From the draws to the tables of the result."""
