"""The sample scenes. Each is a short script of public operators, which builds in the current, empty scene."""
