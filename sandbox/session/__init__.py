"""Run the seats of one game, or one build, under limits."""
