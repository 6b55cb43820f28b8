"""What becomes of a node, and of its pods, when it is cordoned, fails or is deleted."""
