"""What becomes of an earlier fall when a new ragdoll bake starts at a later frame.

The new bake either carries on from the earlier one, whose first part stays, or retimes the fall: the earlier
bake is dropped whole, and the original animation plays up to the new start.

A fall is a ragdoll bake of a character. A performer is a character or a prop in the new bake, and its
`target` is the Blender object.
"""

from collections.abc import Sequence
from typing import Any

from ...scene import timeline
from . import bake_actions, finished_props
from .simulated_objects import SimulatedObject


def retime_or_carry_on(
    scene: Any, performers: Sequence[SimulatedObject], start: int, from_here: bool | None
) -> int | None:
    """Mark the performers to retime. Return the first frame of the fall that is carried on, if one is.

    `from_here` is True to carry on and False to retime, which sets `is_retimed` on the performers. If it is
    None, a fall that began at the scene's first frame is carried on, and a later one is retimed.
    """
    # Each performer whose earlier bake began before `start`, with that bake's first frame
    earlier_starts = [
        (performer, bake_actions.record_of(performer.target)["start"])
        for performer in performers
        if bake_actions.has_keys_before(performer.target, start)
    ]
    has_characters = any(performer.is_character for performer in performers)
    # A prop's bake may be from a walk, so a prop is retimed only with the fall that it was baked with.
    fall_starts = {
        first
        for performer, first in earlier_starts
        if performer.is_character or not (has_characters or _was_moved_by_character(scene, performer.target))
    }
    if not fall_starts:
        return None
    if from_here is None:
        from_here = min(fall_starts) <= timeline.first_frame(scene)
    if from_here:
        return int(min(fall_starts))
    for performer, first in earlier_starts:
        performer.is_retimed = first in fall_starts
    return None


def _was_moved_by_character(scene: Any, prop: Any) -> bool:
    """Return whether anything but soft bodies had a part in a prop's bake."""
    others = (scene.objects.get(name) for name in finished_props.characters_of(prop))
    return any(not other or other.type == "ARMATURE" for other in others)
