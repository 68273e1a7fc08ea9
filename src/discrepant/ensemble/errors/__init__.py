"""Observation error: how users state it, its distribution, and its correlation."""
