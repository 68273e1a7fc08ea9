"""Tables of stations and tracks, as the CF discrete sampling geometries that `fields` takes."""
