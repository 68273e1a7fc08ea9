"""Time: calendars, seasons, and the means that put two records on one footing."""
