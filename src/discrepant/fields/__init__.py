"""Gridded data: from climate files to members and observations on the same cells.

`match` reads headers, `planning` settles every mean as sparse weights, and `streaming` applies them
to a block of one member at a time: units, stations and levels, then time, regridding, the shared
cover, and regions.
"""
