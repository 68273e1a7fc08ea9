"""For each kind of result: the figures and tables of its report, and how to read them."""
