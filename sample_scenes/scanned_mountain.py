"""A made-up airborne survey, built into a terrain with its trees where the scan saw them."""

import bpy

ridgelift = bpy.ops.ridgelift

ridgelift.add_sample_scan()  # For a scan of your own: ridgelift.import_scan(filepath=...)
ridgelift.build_terrain(faces=300_000, dress=True)
