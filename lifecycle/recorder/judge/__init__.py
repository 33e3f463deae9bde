"""Asks a model how a session went, and whether the agent did what each lesson says.

It runs after the session, in a process of its own. `run.py` is where to start.
"""
