"""What every verb needs: errors, notes, formulas, the executor and the base of all results."""
