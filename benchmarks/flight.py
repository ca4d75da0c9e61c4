"""The add-on's time in each frame of a flight, in a real OpenXR session."""

from pathlib import Path

from tools import blenders

from .harness import start_table

if __name__ == "__main__":
    blender = blenders.required(blenders.newest_debian())
    columns = "median", "99th percentile", "worst", "handing over to the GPU", "Fly pressed to ready"
    start_table(f"A frame of flight in {blender}", "scene", "mode", "AI hawks", *columns)
    script = Path(__file__).with_name("flight_in_blender.py")
    raise SystemExit(blender.call("-noaudio", "--quiet", "-P", script, screen="headset"))
