"""Bake Soft Body beside Blender's own Soft Body and Cloth, and the same solver live."""

import sys
from pathlib import Path

from tools import blenders

if __name__ == "__main__":
    blender = blenders.newest()
    script = Path(__file__).with_name("soft_in_blender.py")
    print(f"\nSoft bodies in {blender}")
    sys.exit(blender.call("-b", "--quiet", "--python-exit-code", "1", "-P", script))
