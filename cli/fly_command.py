"""The command `fly`, which tests a scene against a recorded flight. Its docstring is its help.

A new contact is a point at which the recorded path runs into the scene as it is now, but did not when flown.
"""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..core import tasks
from ..core.runtime.errors import RidgeliftError
from ..core.runtime.files import check_output
from ..core.session.recording import flight_file
from ..core.session.reports.findings import distance, format_time
from ..core.sports.flight.state import RATE
from .blender_loader import in_blender
from .parser import CommandParser, Inputs, add_json_flag
from .running import run

_CLOCK_DECIMALS = 1  # of the seconds in a contact's time


def add_commands(parser: CommandParser) -> None:
    """Add the command and its flags."""
    command = parser.add_command(fly, Inputs("SCENE", "a .blend"))
    command.add_argument("--replay", type=Path, required=True, metavar="FILE", help="a recorded .flight")
    command.add_argument("--report", type=Path, metavar="HTML", help="also write the flight's report")
    add_json_flag(command)


def fly(options: Namespace) -> None:
    """Follow a recorded flight through a scene, and fail if it meets anything new. Needs Blender."""
    (scene,) = options.files
    if options.report:
        check_output(options.report, (".html",))
    flight = flight_file.read(options.replay)
    colliders, animation = in_blender(scene).open_as_flown(scene, flight)
    if options.report:
        inspection = run(tasks.write_flight_report, options.replay, colliders, options.report, animation)
    else:
        inspection = run(tasks.inspect_flight, options.replay, colliders, with_map=False, animation=animation)
    contacts: list[dict[str, Any]] = [
        {
            "object": contact.name,
            "seconds": contact.step / RATE,  # A flight has RATE steps a second.
            "place": flight.body["place"][contact.step - 1].tolist(),  # the position just before it
        }
        for contact in inspection.new_contacts
    ]
    if options.json:
        print(json.dumps({"seconds": flight.seconds, "distance": distance(flight), "new_contacts": contacts}))
    else:
        flown = f"{format_time(flight.seconds)}, {distance(flight):,.0f} m"
        print(f"{options.replay}: {flown}, new contacts: {len(contacts)}")
        for contact in contacts:
            position = ", ".join(f"{metres:z.1f}" for metres in contact["place"])
            print(
                f"  {format_time(contact['seconds'], _CLOCK_DECIMALS)}  {contact['object']}  at {position} m"
            )
    if contacts:
        first = f"{contacts[0]['object']} at {format_time(contacts[0]['seconds'], _CLOCK_DECIMALS)}"
        raise RidgeliftError(f"{scene}: the recorded path now runs into {first}")
