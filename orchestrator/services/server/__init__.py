"""The use cases of `tourney serve`. Its three processes share state only through files."""
