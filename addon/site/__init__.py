"""Sites in Blender. A site is a terrain, with the pistes, lifts, ski hills and plants that stand on it.

The user owns its *sources*: the terrain's mesh and paint, curves, hills and their settings. `reading` gathers
them, the core derives all else from them, and `writing` puts that in the scene. `updates` does both.
"""
