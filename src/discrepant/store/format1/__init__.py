"""Results that release 0.1.0 saved, which every later release opens."""
