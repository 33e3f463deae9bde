"""Shows: terminal, Markdown, JSON and HTML."""
