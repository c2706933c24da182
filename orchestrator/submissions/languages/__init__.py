"""Entry point detection and build commands, one module per language."""
