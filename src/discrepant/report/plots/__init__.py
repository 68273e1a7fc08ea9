"""The drawing behind `figures` and the report. Each figure is a list of panels."""
