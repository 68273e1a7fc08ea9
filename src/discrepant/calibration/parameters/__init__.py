"""The parameters: their ranges, the space that a design explores, and the verb `design`."""
