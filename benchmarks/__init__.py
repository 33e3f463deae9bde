"""Measurements of the product. Nothing here ships with it."""
