"""For each kind of result: the headline numbers, the main tables and what to do next."""
