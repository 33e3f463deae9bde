"""How well a model answers the judge's prompts."""
