"""The fake kubelet of every node. No container runs; only the statuses are real."""
