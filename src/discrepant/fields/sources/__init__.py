"""From files to arrays: members, variables, and their dimensions."""
