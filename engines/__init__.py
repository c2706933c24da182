"""The game API and one package per built-in game. Nothing here performs I/O during a game."""
