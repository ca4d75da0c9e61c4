"""The operators in the newest Blender, on a small and a large scan, beside `laspy.read`."""

from pathlib import Path

from ridgelift.core.scan.generated import Survey
from tools import blenders

from .harness import generated, start_table

SURVEYS = (
    Survey(size=300, ground_points=80_000, peak=90, trees=500, seed=11),
    Survey(size=2000, ground_points=6_000_000, peak=600, trees=100_000, seed=12),
)

if __name__ == "__main__":
    blender, scans = blenders.newest(), [generated(survey) for survey in SURVEYS]
    start_table(
        f"Operators in {blender}", "points", "laspy.read", "import_scan", "build_terrain", "dress_terrain"
    )
    script = Path(__file__).with_name("operators_in_blender.py")
    raise SystemExit(blender.call("-b", "--quiet", "--python-exit-code", "1", "-P", script, "--", *scans))
