"""A ski jump's motion, score and animation."""
