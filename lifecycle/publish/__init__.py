"""Writes: the working tree, commits and pull requests."""
