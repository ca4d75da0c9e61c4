"""Rigs, props and their animation to the core, and baked motion back to keys."""
