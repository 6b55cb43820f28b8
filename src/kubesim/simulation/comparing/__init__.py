"""One workload under several scheduler configurations and seeds."""
