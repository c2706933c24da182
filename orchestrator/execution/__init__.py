"""Distributes games to workers. `dispatcher` connects a game source, a worker pool and a sink."""
