"""Start a supervisor in Docker, in namespaces, or unconfined."""
