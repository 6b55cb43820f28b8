"""The vocabulary that the API server, the scheduler and the controllers share."""
