"""The commands `info` and `ground`, which work on one scan. A command's docstring is its help."""

import json
from argparse import Namespace

from ..core import tasks
from ..core.formats.settings import FileSettings, ScanSettings
from ..core.runtime.files import check_output
from .parser import ONE_SCAN, CommandParser, add_json_flag, add_output_flag
from .running import run


def add_commands(parser: CommandParser) -> None:
    """Add this module's commands and their flags."""
    add_json_flag(parser.add_command(info, ONE_SCAN, ScanSettings))
    add_output_flag(parser.add_command(ground, ONE_SCAN, FileSettings), "a .laz or .las")


def info(options: Namespace) -> None:
    """Count a scan's points, and measure their bounds in metres."""
    summary = run(tasks.summarise_scan, options.files[0], ScanSettings.taken_from(options))
    if options.json:
        print(json.dumps(summary))
        return
    print(f"points     {summary['points']:,}")
    print(f"crs        {summary['crs'] or 'none'}")
    for axis, low, high in zip("xyz", *summary["bounds"], strict=True):
        print(f"{axis:<11}{low:.3f} to {high:.3f} ({high - low:,.1f} m)")
    for number, count in summary["classes"].items():
        print(f"class {number:<5}{count:,}")


def ground(options: Namespace) -> None:
    """Find a scan's ground, and write the same points with it as class 2."""
    check_output(options.output, (".laz", ".las"))
    summary = run(tasks.write_ground, options.files[0], options.output, FileSettings.taken_from(options))
    print(f"{options.output}: {summary}")
