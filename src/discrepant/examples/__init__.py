"""Small simulators with planted, known flaws."""
