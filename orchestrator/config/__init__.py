"""Load and validate `tournaments.yaml`, params and limits."""
