"""What-if questions. Each uses up the in-process cluster that it is given."""
