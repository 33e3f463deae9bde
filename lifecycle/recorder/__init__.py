"""Runs inside the agent: injects lessons, flips their coins, and stores grades. It imports nothing heavy."""
