"""Where each field of each kind of result lies in `result.nc`."""
