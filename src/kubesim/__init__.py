"""A Kubernetes 1.34 control plane for learning where pods would land, and why."""
