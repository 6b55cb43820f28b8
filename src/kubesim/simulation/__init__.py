"""The parts assembled into a cluster: live in three processes, or in one process on virtual time."""
