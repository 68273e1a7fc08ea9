"""Results for people: figures, the terminal summary and the HTML report."""
