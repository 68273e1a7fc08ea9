"""Several outputs with shared parameters. `coupling` states their posterior."""
