"""Reads the files of a learning management system (LMS): bulk downloads, rosters and gradebooks.

To add a download format, see `formats`.
"""
