"""Tools for game authors: the conformance suite and the protocol reference generator."""
