"""The SQLite files of `tourney serve`. They share nothing with the store of graded runs."""
