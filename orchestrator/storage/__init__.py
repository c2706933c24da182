"""The SQLite store of a results directory."""
