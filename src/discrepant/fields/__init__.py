"""Gridded data: coordinates, time, units, regridding and regions."""
