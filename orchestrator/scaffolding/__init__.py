"""Write a new course, player or game from templates."""
