"""The missing term: a search among short additions to a model, checked out of sample."""
