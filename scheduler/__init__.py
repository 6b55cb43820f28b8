"""The scheduler: kube-scheduler's framework and plugins, answering for all nodes at once on NumPy columns."""
