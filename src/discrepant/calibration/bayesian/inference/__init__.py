"""Sampling the posterior, and judging the draws."""
