"""Use cases. Each returns a record and reports progress to an observer; none prints."""
