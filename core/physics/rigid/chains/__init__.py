"""Bone chains, which swing on top of the finished motion of characters and push nothing back."""
