"""The add-on's time in each frame of a flight, in a real OpenXR session."""

import os
from pathlib import Path

from tools import blenders

from .harness import start_table

if __name__ == "__main__":
    os.environ["XRT_COMPOSITOR_SCALE_PERCENTAGE"] = "10"  # Fewer pixels only shorten the wait.
    blender = blenders.required(blenders.newest_debian())
    columns = "median", "99th percentile", "worst", "draw calls", "Fly pressed to ready"
    start_table(f"A frame of flight in {blender}", "scene", "mode", "AI hawks", *columns)
    script = Path(__file__).with_name("flight_in_blender.py")
    raise SystemExit(blender.call("-noaudio", "--quiet", "-P", script, screen="headset"))
