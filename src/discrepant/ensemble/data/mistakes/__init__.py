"""Ordinary mistakes in the files, such as a wrong unit or a flipped axis, that look like flaws."""
