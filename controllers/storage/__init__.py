"""Claims and volumes: binding, provisioning, reclaiming and protection."""
