"""Ridgelift beside its peers, each in the same run."""
