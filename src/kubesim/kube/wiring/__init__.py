"""Runs a component in its own process, against an API server over HTTP."""
