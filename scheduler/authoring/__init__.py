"""Plugins that users write: loading them, guarding against their faults, and helping them."""
