"""Build, start and confine untrusted programs, and exchange lines with them under limits."""
