"""Simulated agent workspaces with known truth, the rules to compare with, and a judge of edits."""
