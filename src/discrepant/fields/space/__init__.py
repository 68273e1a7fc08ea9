"""Space: grids, regridding and regions."""
