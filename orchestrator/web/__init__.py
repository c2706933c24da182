"""The HTTP interface of `tourney serve`. It imports only `orchestrator.services`."""
