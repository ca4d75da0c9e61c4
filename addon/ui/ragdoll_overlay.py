"""The bodies and limits of the selected characters, drawn over the viewport as they are edited."""

from typing import Any

import bpy
import gpu
import numpy as np

from ...core.geometry.polylines import line_segments
from ...core.geometry.transforms import compose, decompose, transform_points
from ...core.physics.skeleton import debug_draw
from ...core.physics.skeleton.ragdoll import Ragdoll
from ...core.runtime.errors import RidgeliftError
from ..live.overlay import Overlay
from ..physics.rigid import performers
from ..physics.skeleton import rigify
from ..scene import coordinates, drawing

_SHAPE_COLOUR = (0.25, 0.8, 1, 0.5)
_ACTIVE_COLOUR = (1, 1, 1, 1)
_LIMIT_COLOUR = (1, 0.7, 0.15, 0.45)
_JOINT_SIZE = 0.04  # of the character's size
_ACTIVE_JOINT_SIZE = 0.13
shown: "ShapesOverlay | None" = None


class ShapesOverlay(Overlay):
    """The outlines of some armatures' ragdolls, which are rebuilt when a bone's settings change."""

    def __init__(self, context: Any, armatures: list[Any]) -> None:
        self._rigs = dict(
            zip(
                (each.session_uid for each in armatures),
                performers.read_rigs(context, armatures),
                strict=True,
            )
        )
        self._ragdolls: dict[int, tuple[object, Ragdoll | str]] = {}
        self._strokes: dict[int, tuple[object, list[Any]]] = {}
        super().__init__()

    def doll_of(self, armature: Any) -> Ragdoll | str | None:
        """Return an armature's ragdoll, or the reason why it has none, or None if it is not shown."""
        uid = armature.session_uid
        if uid not in self._rigs or set(self._rigs[uid].names) != set(armature.pose.bones.keys()):
            return None
        edits = performers.edits_of(armature)
        if uid not in self._ragdolls or self._ragdolls[uid][0] != edits:
            try:
                self._ragdolls[uid] = edits, performers.ragdoll_of(armature, self._rigs[uid])
            except RidgeliftError as error:
                self._ragdolls[uid] = edits, str(error)
        return self._ragdolls[uid][1]

    def draw_in_metres(self, context: Any) -> None:
        gpu.state.depth_test_set("NONE")  # The shapes lie in the skin.
        gpu.matrix.scale_uniform(1 / coordinates.units_per_metre(context.scene))
        for armature in (each for each in context.visible_objects if each.type == "ARMATURE"):
            if isinstance(ragdoll := self.doll_of(armature), Ragdoll):
                self._draw_ragdoll(armature, ragdoll, active_body(context, armature, ragdoll))

    def _draw_ragdoll(self, armature: Any, ragdoll: Ragdoll, active: int | None) -> None:
        uid = armature.session_uid
        if uid not in self._strokes or self._strokes[uid][0] != (id(ragdoll), active):
            self._strokes[uid] = (
                (id(ragdoll), active),
                [_lines(ragdoll, body, body == active) for body in range(len(ragdoll.bodies))],
            )
        bones = (
            armature.pose.bones[rigify.showing(armature, ragdoll.name_of(body))]
            for body in range(len(ragdoll.bodies))
        )
        world = np.array([armature.matrix_world @ bone.matrix for bone in bones])
        if not np.isfinite(world).all():
            return
        rotations, scales = decompose(world)
        own = compose(rotations * scales[:, None, None], world[:, :3, 3])
        positions = []
        colours = []
        for index, (body, parts) in enumerate(zip(ragdoll.bodies, self._strokes[uid][1], strict=True)):
            parent_frame = compose(own[body.parent, :3, :3], own[index, :3, 3])
            for lines, matrix in zip(parts, (own[index], parent_frame), strict=True):
                positions.append(transform_points(matrix, lines.positions))
                colours.append(lines.colours)
        drawing.Figure(np.vstack(positions).astype(np.float32), np.vstack(colours)).draw(1.5)


def _lines(ragdoll: Ragdoll, index: int, is_active: bool) -> list[Any]:
    """Return a body's lines in its own frame, and its joint's limits, which turn with its parent."""
    body = ragdoll.bodies[index]
    length = ragdoll.size * (_ACTIVE_JOINT_SIZE if is_active else _JOINT_SIZE)
    colour = (*_LIMIT_COLOUR[:3], 1) if is_active else _LIMIT_COLOUR
    own: list[tuple[Any, Any]] = [
        (stroke, _ACTIVE_COLOUR if is_active else _SHAPE_COLOUR) for stroke in debug_draw.outline(body.shape)
    ]
    own += [(stroke, _SHAPE_COLOUR) for hull in body.carried for stroke in debug_draw.hull_outline(hull)]
    if not index:
        return [line_segments(own), line_segments([])]
    if is_active:
        own += [(stroke, drawing.GREEN) for stroke in debug_draw.twists(body.joint, length)]
    return [
        line_segments(own),
        line_segments((stroke, colour) for stroke in debug_draw.limits(body.joint, length)),
    ]


def edited_bone(context: Any) -> Any:
    """Return the active pose bone or, for a Rigify control, the bone of the skeleton that it moves."""
    bone = context.active_pose_bone
    if bone and rigify.made(armature := bone.id_data):
        return armature.pose.bones[rigify.steered(armature).get(bone.name, bone.name)]
    return bone


def active_body(context: Any, armature: Any, ragdoll: Ragdoll) -> int | None:
    """Return the index of the edited bone's body in the ragdoll, or None."""
    bone = edited_bone(context)
    names = [ragdoll.name_of(body) for body in range(len(ragdoll.bodies))]
    return names.index(bone.name) if bone and bone.id_data == armature and bone.name in names else None


def show(context: Any, armatures: list[Any]) -> None:
    """Draw the ragdolls of these armatures, in place of any others."""
    global shown
    hide()
    shown = ShapesOverlay(context, armatures)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def hide(*_arguments: object) -> None:
    """Stop drawing ragdolls."""
    global shown
    if shown:
        shown.close()
    shown = None
