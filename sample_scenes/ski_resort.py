"""A winter resort from two files: a made-up elevation model, and a map of its runs, lifts and village."""

import bpy

ridgelift = bpy.ops.ridgelift
files = bpy.context.scene.ridgelift.map

ridgelift.write_sample_map()  # For a real mountain, give the paths of your own two files below.
ridgelift.resort_from_files(elevation_file=files.elevation_file, map_file=files.map_file, trees=50_000)
