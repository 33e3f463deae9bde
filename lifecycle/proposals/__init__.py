"""Decides: one file per action, each giving an edit and its reasons. Pure: it reads nothing and writes nothing."""
