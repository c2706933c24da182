"""The host's resources: runtime paths, CPU cores, process statistics and the workspace."""
