"""A ski jump: its physics, its score, and the jumper."""
