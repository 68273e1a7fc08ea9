"""Algorithms 1 to 3 of Johannesson and Lucas (2014), and their distances."""
