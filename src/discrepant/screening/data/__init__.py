"""What can be told from columns alone: roles, scales, copies, replicates, order and limits."""
