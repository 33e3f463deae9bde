"""Shares of a phrase's terms, or of its sessions or lines. All were tuned on real sessions."""

HALF = 0.5
MOST = 0.66
NEARLY_ALL = 0.8
