"""Generated rigs, props and colliders, for the core."""

import numpy as np

from benchmarks.falls import actor
from ridgelift.core.geometry.transforms import compose
from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.rig import Rig
from ridgelift.core.physics.skeleton.shapes import CUBE_CORNERS
from tests.characters import axes_of, tubes

BOX_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
BOX_FACES = BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def rig_of(bones, skinned=True):
    names, rows = tuple(bones), list(bones.values())
    skin, _, owners = tubes({name: row for name, row in bones.items() if row[3]}, rings=7)
    has_flesh = np.array([bool(row[3]) for row in rows])
    keep = slice(None if skinned else 0)
    return Rig(
        names,
        np.array([names.index(row[0]) if row[0] else -1 for row in rows]),
        compose(np.array([axes_of(*row[1:3]) for row in rows]), [row[1] for row in rows]),
        np.array([np.linalg.norm(np.subtract(*row[1:3])) for row in rows]),
        has_flesh,
        *np.zeros((2, len(rows)), bool),
        skin[keep],
        np.flatnonzero(has_flesh)[owners][keep],
        has_flesh,
    )


def prop(kind, half, matrix, **more):
    return actor(dolls.of_prop("it", kind, CUBE_CORNERS * half), matrix[None], **more)


def block(half, matrix, **more):
    return StaticCollider(CUBE_CORNERS * half, BOX_FACES, matrix[None], **more)
