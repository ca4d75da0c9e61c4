"""The bodies and limits of the selected characters, drawn over the viewport as they are edited.

A ragdoll is an armature's rigid bodies and joints, and a rig is the bones and skin that it is fitted to. A
stroke is a polyline. `shown` is the overlay that is being drawn, if there is one.
"""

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
from ..physics.rigid import simulated_objects
from ..physics.skeleton import rigify
from ..scene import coordinates, drawing

_SHAPE_COLOR = (0.25, 0.8, 1, 0.5)
_ACTIVE_COLOR = (1, 1, 1, 1)
_LIMIT_COLOR = (1, 0.7, 0.15, 0.45)
_JOINT_SIZE = 0.04  # of the character's size
_ACTIVE_JOINT_SIZE = 0.13
_LINE_WIDTH = 1.5  # pixels
shown: "ShapesOverlay | None" = None


class ShapesOverlay(Overlay):
    """The outlines of some armatures' ragdolls, which are rebuilt when a bone's settings change."""

    def __init__(self, context: Any, armatures: list[Any]) -> None:
        """Read the armatures' rest poses, and start drawing in the viewports until `close`."""
        uids = [armature.session_uid for armature in armatures]
        self._rigs = dict(zip(uids, simulated_objects.read_rigs(context, armatures), strict=True))
        # Caches by each armature's uid. An entry has what it was made from, and then the result.
        self._ragdolls: dict[int, tuple[object, Ragdoll | str]] = {}
        self._strokes: dict[int, tuple[object, list[Any]]] = {}
        super().__init__()

    def ragdoll_of(self, armature: Any) -> Ragdoll | str | None:
        """Return an armature's ragdoll, or the reason why it has none, or None if it is not shown."""
        uid = armature.session_uid
        if uid not in self._rigs or set(self._rigs[uid].names) != set(armature.pose.bones.keys()):
            return None
        edits = simulated_objects.edits_of(armature)
        if uid not in self._ragdolls or self._ragdolls[uid][0] != edits:
            try:
                self._ragdolls[uid] = edits, simulated_objects.ragdoll_of(armature, self._rigs[uid])
            except RidgeliftError as error:
                self._ragdolls[uid] = edits, str(error)
        return self._ragdolls[uid][1]

    def draw_in_metres(self, context: Any) -> None:
        """Draw each visible ragdoll. They are posed in Blender's units, so the scale to metres is undone."""
        gpu.state.depth_test_set("NONE")  # The shapes lie in the skin.
        gpu.matrix.scale_uniform(1 / coordinates.units_per_metre(context.scene))
        for armature in (obj for obj in context.visible_objects if obj.type == "ARMATURE"):
            if isinstance(ragdoll := self.ragdoll_of(armature), Ragdoll):
                self._draw_ragdoll(armature, ragdoll, active_body(context, armature, ragdoll))

    def _draw_ragdoll(self, armature: Any, ragdoll: Ragdoll, active: int | None) -> None:
        """Draw a ragdoll in its armature's present pose. `active` is the index of the body to highlight."""
        uid = armature.session_uid
        key = id(ragdoll), active
        if uid not in self._strokes or self._strokes[uid][0] != key:
            body_lines = [_lines(ragdoll, body, body == active) for body in range(len(ragdoll.bodies))]
            self._strokes[uid] = key, body_lines
        _, body_lines = self._strokes[uid]
        bones = (
            armature.pose.bones[rigify.bone_to_sample(armature, ragdoll.name_of(body))]
            for body in range(len(ragdoll.bodies))
        )
        world = np.array([armature.matrix_world @ bone.matrix for bone in bones])
        if not np.isfinite(world).all():
            return
        rotations, scales = decompose(world)
        frames = compose(rotations * scales[:, None, None], world[:, :3, 3])
        positions = []
        colors = []
        for index, (body, parts) in enumerate(zip(ragdoll.bodies, body_lines, strict=True)):
            parent_frame = compose(frames[body.parent, :3, :3], frames[index, :3, 3])
            for lines, matrix in zip(parts, (frames[index], parent_frame), strict=True):
                positions.append(transform_points(matrix, lines.positions))
                colors.append(lines.colors)
        drawing.Figure(np.vstack(positions).astype(np.float32), np.vstack(colors)).draw(_LINE_WIDTH)


def _lines(ragdoll: Ragdoll, index: int, is_active: bool) -> list[Any]:
    """Return two sets of coloured line segments: a body's shapes in its own frame, and its joint's limits.

    The limits are centred on the body, but turn with its parent.
    """
    body = ragdoll.bodies[index]
    length = ragdoll.size * (_ACTIVE_JOINT_SIZE if is_active else _JOINT_SIZE)
    color = (*_LIMIT_COLOR[:3], 1) if is_active else _LIMIT_COLOR
    strokes: list[tuple[Any, Any]] = [
        (stroke, _ACTIVE_COLOR if is_active else _SHAPE_COLOR) for stroke in debug_draw.outline(body.shape)
    ]
    strokes += [(stroke, _SHAPE_COLOR) for hull in body.carried for stroke in debug_draw.hull_outline(hull)]
    if not index:  # The root has no joint.
        return [line_segments(strokes), line_segments([])]
    if is_active:
        strokes += [(stroke, drawing.GREEN) for stroke in debug_draw.twists(body.joint, length)]
    return [
        line_segments(strokes),
        line_segments((stroke, color) for stroke in debug_draw.limits(body.joint, length)),
    ]


def edited_bone(context: Any) -> Any:
    """Return the active pose bone or, for a Rigify control, the bone of the skeleton that it moves."""
    bone = context.active_pose_bone
    if bone and rigify.is_generated(armature := bone.id_data):
        return armature.pose.bones[rigify.skeleton_bones_by_control(armature).get(bone.name, bone.name)]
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
