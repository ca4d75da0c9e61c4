"""Props that keep their clips when other characters are baked.

Every loose prop takes part in every bake. But a crate that one character has kicked cannot be simulated
again without that character. So each prop's bake records which characters and soft bodies came near it, and
a later bake leaves its clip alone unless that bake has something to do with it.

A clip is the action that a bake made, and its record is the custom property on it that says how. A performer
is a character or a prop in this bake, and its `target` is the Blender object. A motion is the world matrices
of its links (its keyed bones), (frames, links, 4, 4). A finished prop has a clip that other characters made,
and that is still valid.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ....core.physics.skeleton import settings
from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.runtime.arrays import Floats
from ...scene import attributes, clips, outputs
from . import bake_actions, setting_keys
from .simulated_objects import SimulatedObject

_SETTING_GROUPS = (
    settings.MotionSettings,
    settings.BulkSettings,
    settings.SurfaceSettings,
    settings.PropSettings,
)
_UNBAKED_TRANSFORMS = (
    "scale",
    "delta_location",
    "delta_rotation_euler",
    "delta_rotation_quaternion",
    "delta_scale",
)


def belongs_to_others(prop: Any, characters: Sequence[Any]) -> bool:
    """Return whether an unselected prop's clip was made by characters in the file, but by none of these."""
    names = characters_of(prop)
    if not names or prop.select_get() or bake_actions.is_previewed(prop):
        return False
    return names.isdisjoint(each.name for each in characters) and all(
        name in bpy.data.objects for name in names
    )


class FinishedProps:
    """Which props of one bake keep their clips. Make it after the simulation and before keys are written."""

    def __init__(
        self,
        performers: Sequence[SimulatedObject],
        motions: Mapping[int, Floats],
        frames: range,
        soft_bounds: Mapping[Any, Floats],
    ) -> None:
        """`motions` are the simulated link matrices, by index into `performers`.

        `soft_bounds` has the box that each soft body sweeps in each frame. These count as characters here.

        This sets `kept`, the indices of the finished props that come near nothing but other finished props.
        """
        self._targets = {index: performers[index].target for index in motions}
        self._last_frame = frames[-1]
        self._characters: dict[int, set[str]] = {}  # for each prop to be keyed, who has a part in its clip
        self.kept: set[int] = set()
        rigs = {index: target for index, target in self._targets.items() if performers[index].is_character}
        props = {index: target for index, target in self._targets.items() if index not in rigs}
        rigs |= dict(enumerate(soft_bounds, len(performers)))
        # With no character and no selected prop, the bake is for all the props, so none is kept.
        has_subject = bool(rigs) or any(prop.select_get() for prop in props.values())
        finished = {
            index
            for index, prop in props.items()
            if has_subject
            and belongs_to_others(prop, list(rigs.values()))
            and _is_unchanged(performers[index], frames)
        }
        groups = [{index} for index in motions]
        if props and (rigs or finished):
            groups = _touching_groups(
                {
                    index: _bounds(performers[index], motion, frames, with_earlier_clip=index in finished)
                    for index, motion in motions.items()
                }
                | dict(enumerate(soft_bounds.values(), len(performers)))
            )
        for group in groups:
            if group <= finished:
                self.kept |= group
                continue
            for index in group & props.keys():
                names = characters_of(props[index])
                if not bake_actions.has_keys_before(props[index], frames.start):
                    names -= {rig.name for rig in rigs.values()}
                self._characters[index] = names | {rigs[each].name for each in group & rigs.keys()}

    def record(self) -> None:
        """Store in each prop's new bake what a later bake needs in order to keep it."""
        for index, names in self._characters.items():
            if names:
                prop = self._targets[index]
                record = bake_actions.record_of(prop)
                record["characters"] = sorted(names)
                record["inputs"] = _input_checksum(prop)
                record["end"] = self._last_frame


def characters_of(prop: Any) -> set[str]:
    """Return the names of the characters and soft bodies that had a part in the prop's bake."""
    record = bake_actions.record_of(prop)
    return set(record.get("characters", ())) if record else set()


def _is_unchanged(performer: SimulatedObject, frames: range) -> bool:
    """Return whether a prop's clip is long enough, and the user has neither moved the prop nor changed it."""
    prop = performer.target
    record = bake_actions.record_of(prop)
    # These two hold the user's moves since the last bake.
    is_moved = bool(performer.restart) or performer.jump is not None
    return not is_moved and record["end"] >= frames[-1] and record["inputs"] == _input_checksum(prop)


def _input_checksum(prop: Any) -> str:
    """Return a checksum of a prop's mesh, its settings and their keys, and its unbaked transforms."""
    animated = clips.animated_paths(prop)
    names = [settings.PREFIX + name for group in _SETTING_GROUPS for name in group.declared()]
    inputs = (
        [
            np.array(getattr(prop, name)).tolist()
            for name in (*names, *_UNBAKED_TRANSFORMS)
            if name not in animated
        ],
        setting_keys.checksum(outputs.action_of(prop), prop),
        attributes.checksum(prop.data, lambda name: name == "position"),
    )
    return f"{zlib.crc32(repr(inputs).encode()):08x}"


def _bounds(performer: SimulatedObject, motion: Floats, frames: range, with_earlier_clip: bool) -> Floats:
    """Return the axis-aligned box that it sweeps from frame to frame: (frames - 1, 2, 3), in metres.

    `with_earlier_clip` makes the box take in what the performer plays now, as well as `motion`.
    """
    boxes = [_boxes(performer.ragdoll, motion)]
    if with_earlier_clip:
        # The samples begin a frame before the bake. `links_in` turns them into a motion.
        boxes.append(_boxes(performer.ragdoll, performer.links_in(performer.samples[1:], frames.start)))
    corners = np.concatenate([part for box in boxes for part in (box[:-1], box[1:])], axis=1)
    return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)


def _boxes(ragdoll: Ragdoll, motion: Floats) -> Floats:
    """Return the lowest and highest corner of each shape's bounding sphere: (frames, 2 * shapes, 3)."""
    corners = []
    for body in ragdoll.bodies:
        matrices = motion[:, body.link]
        scales = np.linalg.norm(matrices[:, :3, 0], axis=1, keepdims=True)
        for shape in (body.shape, *body.carried):
            centres = matrices[:, :3, :3] @ shape.centre + matrices[:, :3, 3]
            radii = scales * np.linalg.norm(shape.extent)
            corners += [centres - radii, centres + radii]
    return np.stack(corners, axis=1)


def _touching_groups(bounds: Mapping[int, Floats]) -> list[set[int]]:
    """Return the connected components of the performers whose boxes overlap in the same frame.

    `bounds` has each performer's low and high corners at each frame, (frames, 2, 3), by its index.
    """
    indices, boxes = np.array(list(bounds)), np.array(list(bounds.values()))
    lows, highs = boxes[:, :, 0], boxes[:, :, 1]
    overall_lows, overall_highs = lows.min(axis=1), highs.max(axis=1)
    is_free = np.ones(len(indices), bool)
    groups = []
    while is_free.any():
        members = [is_free.argmax()]
        is_free[members] = False
        for row in members:
            may_meet = (overall_lows <= overall_highs[row]) & (overall_highs >= overall_lows[row])
            near = np.flatnonzero(is_free & may_meet.all(axis=1))
            overlaps = (lows[near] <= highs[row]) & (highs[near] >= lows[row])
            met = near[overlaps.all(axis=2).any(axis=1)]
            is_free[met] = False
            members.extend(met)
        groups.append(set(indices[members].tolist()))
    return groups
