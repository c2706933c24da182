"""Play, record and play back one game."""
