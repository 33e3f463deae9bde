"""Whether a sign is the one that a lesson describes, by its words and by the lines it stands in.

A lesson and a transcript share many words. What marks a sign is that a tool prints it, and that it
names both the lesson's subject and what is wrong with that. Each form of sign has its own rules.
"""
