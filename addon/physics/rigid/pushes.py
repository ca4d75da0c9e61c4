"""Pushes: single-arrow empties, whose Force acts along the arrow on the bodies within their Reach."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....core.geometry.transforms import decompose, transform_points
from ....core.physics.rigid.actor import Push
from ....core.runtime.arrays import Floats
from ...scene import clips, coordinates, objects, timeline, visibility
from .simulated_objects import SimulatedObject

# A new push is enough to fell a person. Its lengths are fractions of the character's size.
_ACCELERATION = 12.0  # m/s²
_DURATION = 0.2  # seconds
_ARROW_LENGTH = 0.4
_REACH = 0.15
_LOSSLESS = 1e-9  # a tolerance that drops only keys on straight lines


def is_push(target: Any) -> bool:
    """Return whether an object counts as a push, as any single-arrow empty does."""
    return target.type == "EMPTY" and target.empty_display_type == "SINGLE_ARROW"


class PushSampler:
    """Reads the position and the force of every push at each frame."""

    def __init__(self, context: Any) -> None:
        self._units = coordinates.units_per_metre(context.scene)
        arrows = (
            target
            for target in context.view_layer.objects
            if is_push(target) and visibility.can_show(context, target)
        )
        self.arrows = sorted(arrows, key=lambda arrow: arrow.name)
        # By arrow, an item for each frame: its position in metres and its force in newtons, (2, 3)
        self._rows: dict[Any, list[Floats]] = {arrow: [] for arrow in self.arrows}

    def sample(self) -> None:
        """Record the pushes at the current frame."""
        for arrow, rows in self._rows.items():
            matrix = arrow.matrix_world
            force = matrix.col[2].xyz.normalized() * arrow.ridgelift_force
            rows.append(np.array([matrix.translation / self._units, force]))

    def pushes(self, hidden: Mapping[Any, list[bool]]) -> list[Push]:
        """Return the simulation's input. A push has no force at the frames at which its arrow is `hidden`."""
        pushes = []
        for arrow, rows in self._rows.items():
            positions, forces = np.array(rows).swapaxes(0, 1)
            forces[hidden.get(arrow, [])] = 0
            pushes.append(Push(positions, forces, arrow.ridgelift_reach))
        return pushes


def add(context: Any, armature: Any, bone_name: str | None) -> Any:
    """Return a new arrow, keyed to push a character backwards from the current frame on.

    It acts on the body of the named bone, or else on the chest, or else on the heaviest body.
    """
    scene = context.scene
    units = coordinates.units_per_metre(scene)
    (character,) = SimulatedObject.all_of(context, [armature], props=[])
    ragdoll = character.ragdoll
    links = character.links_now(context)  # the world matrices of the ragdoll's bones, in metres
    scale = abs(float(decompose(links[0])[1]))  # metres in one of the ragdoll's units
    body = max(
        ragdoll.bodies,
        key=lambda body: (ragdoll.names[body.link] == bone_name, body.role == "Chest", body.mass_fraction),
    )
    direction: Any = 1, 0, 0
    if ragdoll.axes is not None:  # A humanoid has axes, of which the second is forwards.
        direction = -(links[0] @ np.linalg.inv(ragdoll.rest[0]))[:3, :3] @ ragdoll.axes[:, 1]

    arrow: Any = objects.add(context, "Push", None)
    arrow.empty_display_type = "SINGLE_ARROW"
    arrow.empty_display_size = _ARROW_LENGTH * ragdoll.size * scale * units
    arrow.show_in_front = True
    arrow.location = transform_points(links[body.link], body.shape.centre) * units
    arrow.rotation_euler = Vector(direction).to_track_quat("Z", "Y").to_euler()
    arrow.ridgelift_reach = _REACH * ragdoll.size * scale

    mass = armature.ridgelift_mass or armature.ridgelift_density * ragdoll.volume * scale**3
    frame_count = max(round(_DURATION * scene.render.fps / scene.render.fps_base), 1)
    forces = np.pad(np.full(frame_count, round(_ACCELERATION * mass)), 1)  # It is 0 before and after.
    now = timeline.animation_frame(scene, scene.frame_current)
    clips.assign(arrow, bpy.data.actions.new(arrow.name))
    clips.overwrite(
        arrow, "ridgelift_force", clips.Channel(first=now - 1, values=forces[:, None], tolerance=_LOSSLESS)
    )
    return arrow
