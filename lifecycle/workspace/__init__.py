"""Reads the repository: config, lessons, git history, logs, grades and text."""
