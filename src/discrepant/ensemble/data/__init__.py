"""From tables, arrays and grids to one validated problem."""
