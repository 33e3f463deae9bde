"""What a repository's guidance costs and what is wrong with it, with no coin, model or set-up.

It only reads. `survey.py` is where to start.
"""
