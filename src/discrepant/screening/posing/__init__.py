"""From the user's question and table to a problem of plain arrays."""
