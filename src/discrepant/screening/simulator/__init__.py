"""The model under test, in whatever form it comes, behind one interface."""
