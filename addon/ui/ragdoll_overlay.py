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

_SHAPE, _ACTIVE, _LIMIT = (0.25, 0.8, 1, 0.5), (1, 1, 1, 1), (1, 0.7, 0.15, 0.45)
shown: "ShapesOverlay | None" = None


class ShapesOverlay(Overlay):
    def __init__(self, context: Any, armatures: list[Any]) -> None:
        self._rigs = dict(
            zip(
                (each.session_uid for each in armatures),
                performers.read_rigs(context, armatures),
                strict=True,
            )
        )
        self._dolls: dict[int, tuple[object, Ragdoll | str]] = {}
        self._strokes: dict[int, tuple[object, list[Any]]] = {}
        super().__init__()

    def doll_of(self, armature: Any) -> Ragdoll | str | None:
        """Or why it has none; or None if it is not shown."""
        uid = armature.session_uid
        if uid not in self._rigs or set(self._rigs[uid].names) != set(armature.pose.bones.keys()):
            return None
        edits = performers.edits_of(armature)
        if uid not in self._dolls or self._dolls[uid][0] != edits:
            try:
                self._dolls[uid] = edits, performers.ragdoll_of(armature, self._rigs[uid])
            except RidgeliftError as error:
                self._dolls[uid] = edits, str(error)
        return self._dolls[uid][1]

    def draw_in_metres(self, context: Any) -> None:
        gpu.state.depth_test_set("NONE")  # The shapes lie in the skin.
        gpu.matrix.scale_uniform(1 / coordinates.units_per_metre(context.scene))
        for armature in (each for each in context.visible_objects if each.type == "ARMATURE"):
            if isinstance(doll := self.doll_of(armature), Ragdoll):
                self._draw_doll(armature, doll, active_body(context, armature, doll))

    def _draw_doll(self, armature: Any, doll: Ragdoll, active: int | None) -> None:
        uid = armature.session_uid
        if uid not in self._strokes or self._strokes[uid][0] != (id(doll), active):
            self._strokes[uid] = (
                (id(doll), active),
                [_lines(doll, body, body == active) for body in range(len(doll.bodies))],
            )
        bones = (
            armature.pose.bones[rigify.showing(armature, doll.name_of(body))]
            for body in range(len(doll.bodies))
        )
        world = np.array([armature.matrix_world @ bone.matrix for bone in bones])
        if not np.isfinite(world).all():
            return
        turns, scales = decompose(world)
        own = compose(turns * scales[:, None, None], world[:, :3, 3])
        places, colours = [], []
        for index, (body, parts) in enumerate(zip(doll.bodies, self._strokes[uid][1], strict=True)):
            for lines, matrix in zip(
                parts, (own[index], compose(own[body.parent, :3, :3], own[index, :3, 3])), strict=True
            ):
                places.append(transform_points(matrix, lines.positions))
                colours.append(lines.colours)
        drawing.Figure(np.vstack(places).astype(np.float32), np.vstack(colours)).draw(1.5)


def _lines(doll: Ragdoll, index: int, is_active: bool) -> list[Any]:
    """Those that go with the body, and those that go with its parent. The active joint is drawn large."""
    body, length = doll.bodies[index], doll.size * (0.13 if is_active else 0.04)
    colour = (*_LIMIT[:3], 1) if is_active else _LIMIT
    own: list[tuple[Any, Any]] = [
        (stroke, _ACTIVE if is_active else _SHAPE) for stroke in debug_draw.outline(body.shape)
    ]
    own += [(stroke, _SHAPE) for hull in body.carried for stroke in debug_draw.hull_outline(hull)]
    if not index:
        return [line_segments(own), line_segments([])]
    if is_active:
        own += [(stroke, drawing.GREEN) for stroke in debug_draw.twists(body.joint, length)]
    return [
        line_segments(own),
        line_segments((stroke, colour) for stroke in debug_draw.limits(body.joint, length)),
    ]


def edited_bone(context: Any) -> Any:
    """The active pose bone. A Rigify control stands for the bone of the skeleton that it moves."""
    bone = context.active_pose_bone
    if bone and rigify.made(armature := bone.id_data):
        return armature.pose.bones[rigify.steered(armature).get(bone.name, bone.name)]
    return bone


def active_body(context: Any, armature: Any, doll: Ragdoll) -> int | None:
    bone = edited_bone(context)
    names = [doll.name_of(body) for body in range(len(doll.bodies))]
    return names.index(bone.name) if bone and bone.id_data == armature and bone.name in names else None


def show(context: Any, armatures: list[Any]) -> None:
    global shown
    hide()
    shown = ShapesOverlay(context, armatures)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def hide(*_arguments: object) -> None:
    global shown
    if shown:
        shown.close()
    shown = None
