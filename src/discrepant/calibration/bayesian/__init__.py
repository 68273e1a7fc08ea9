"""The verb `calibrate`. Its steps are the folders `data`, `model`, `inference` and `summary`."""
