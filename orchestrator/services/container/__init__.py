"""Runs a command inside one container, for a daemon that cannot share a socket with the host."""
