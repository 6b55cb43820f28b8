"""The Kubernetes wire protocol, on aiohttp."""
