"""The API server: a store, one generic registry, a strategy for each kind, and the wire protocol."""
