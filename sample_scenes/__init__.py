"""A short script a scene, using only public operators. Each builds in the current, empty scene."""
