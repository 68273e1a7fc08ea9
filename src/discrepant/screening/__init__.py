"""The verb `screen`: which inputs the discrepancy depends on."""
