"""Runs the games of OpenSpiel and PettingZoo, as `openspiel:NAME` and `pettingzoo:NAME`."""
