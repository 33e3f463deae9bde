"""Measures an agent's lessons by randomized dropout and maintains them by pull request."""
