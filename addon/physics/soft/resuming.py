"""Reading what soft bodies have played so far, for a bake that carries on from there."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from mathutils import kdtree

from ....core.geometry.transforms import transform_points
from ....core.physics.soft.body import Deformable
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError
from ...runtime import compat
from ...runtime.overrides import all_overridden
from ...scene import attributes, coordinates
from . import originals, subdivision
from .names import KEY_PREFIX

_SAME_PLACE = 1e-5  # of the mesh's size
_RING = 1.05  # times the distance to the nearest vertex
_MAX_POSITIONS = 100_000_000  # vertices times frames, of all the meshes


class Past(NamedTuple):
    """A baked mesh at rest, in its own axes, and its (frames, vertices, 3) world positions in metres."""

    rest: Floats
    faces: Integers
    positions: Floats

    def on_skin_of(self, body: Deformable, centre_line: range) -> Floats:
        """Return the positions of a body's skin. Its vertices `centre_line` are a rope's, and in no mesh."""
        skin = np.vstack([body.mesh.vertices[0], body.added_vertices])
        positions = self._on_surface(np.delete(skin, centre_line, axis=0))
        if not centre_line:
            return positions
        tree: Any = kdtree.KDTree(len(self.rest))
        for index, position in enumerate(self.rest.tolist()):
            tree.insert(position, index)
        tree.balance()
        # Each is in the middle of the ring of vertices that is nearest to it.
        rings = (
            tree.find_range(point, _RING * tree.find(point)[2] + 1e-9) for point in skin[centre_line].tolist()
        )
        line = np.stack(
            [self.positions[:, [each[1] for each in ring]].mean(axis=1) for ring in rings], axis=1
        )
        return np.hstack([positions[:, : centre_line.start], line, positions[:, centre_line.start :]])

    def _on_surface(self, skin: Floats) -> Floats:
        """Return the positions of vertices at rest, which may divide the mesh otherwise than its own do."""
        size = np.ptp(self.rest, axis=0).max()
        if skin.shape == self.rest.shape and np.abs(skin - self.rest).max() <= _SAME_PLACE * size:
            return self.positions
        if not len(self.faces):
            return self.positions[:, attributes.nearest(self.rest.tolist(), skin.tolist())]
        corners, weights = subdivision.triangles_under(skin, self.rest, self.faces)
        return np.einsum("fvcx,vc->fvx", self.positions[:, corners], weights)


def first_frames(targets: Sequence[Any]) -> Iterator[int]:
    """Yield the frame at which each soft bake of these objects begins."""
    for target in filter(originals.is_baked, targets):
        if rig := originals.rig_of(target):
            curves = list(compat.fcurves_of(rig) or ())
        else:
            keys = target.data.shape_keys
            curves = [
                each for each in (keys and compat.fcurves_of(keys)) or () if KEY_PREFIX in each.data_path
            ]
        if curves:
            yield round(min(curve.range()[0] for curve in curves))


def read(context: Any, targets: Sequence[Any], first: int, start: int) -> dict[Any, Past]:
    """Return what each baked object plays from frame `first` to the frame after `start`, if that is later.

    Wobbles are left out, since their springs are simply run again. This changes the current frame.
    """
    baked = [each for each in targets if originals.is_baked(each) and each.ridgelift_soft_kind != "WOBBLE"]
    if first == start or not baked:
        return {}
    frames = range(first, start + 2)
    if len(frames) * sum(len(target.data.vertices) for target in baked) > _MAX_POSITIONS:
        raise RidgeliftError(f"the soft bodies have too many vertices to keep {len(frames):,} frames of them")
    pasts = {
        target: Past(
            attributes.read(target.data, "position"),
            attributes.triangles(target.data),
            np.empty((len(frames), len(target.data.vertices), 3)),
        )
        for target in baked
    }
    # Modifiers that the user has added since may change the vertices.
    added = [each for target in baked for each in target.modifiers if each.type != "ARMATURE"]
    with all_overridden(added, "show_viewport", False):
        for row, frame in enumerate(frames):
            context.scene.frame_set(frame)
            depsgraph = context.evaluated_depsgraph_get()
            for target, past in pasts.items():
                local = attributes.read(target.evaluated_get(depsgraph).data, "position")
                matrix = coordinates.in_metres(context.scene, target.matrix_world)
                past.positions[row] = transform_points(matrix, local)
    return pasts
