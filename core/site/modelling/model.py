"""Models: meshes whose faces each have a finish and a level of detail, and the ways to combine them.

A model holds both of its levels of detail. A render shows all but its `COARSE` faces. The viewport, flights
and exports have all but its `FINE` ones. *Pieces* are rows of a position, Euler angles and a scale.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from ...geometry.quad_mesh import QuadMesh, join_meshes
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested
from .pieces import CENTRE, ROTATION, SIZE, make_pieces, rotate

ALWAYS, FINE, COARSE = range(3)  # when a face is shown


class Finish(IntEnum):
    """What a face is made of. Files store these numbers, so new ones are added at the end."""

    OWN = 0  # the material of the part that the model is in, such as Chairs
    STEEL = auto()  # galvanised
    RUBBER = auto()
    GLASS = auto()  # tinted, and opaque
    PAINT = auto()  # red
    CONCRETE = auto()
    TIMBER = auto()
    ALUMINIUM = auto()
    WHITE_PAINT = auto()
    DARK_PAINT = auto()
    BLUE_PAINT = auto()
    YELLOW_PAINT = auto()
    PADDING = auto()
    NETS = auto()
    CLEAR_GLASS = auto()
    WINDOWS = auto()  # lit at night
    LAMPS = auto()
    FRESH_SNOW = auto()
    PACKED_SNOW = auto()
    GRAVEL = auto()
    SKIS = auto()  # in another colour on each instance
    GREASE = auto()
    DECKING = auto()
    ASPHALT = auto()
    CANVAS = auto()  # likewise
    GREEN_PAINT = auto()
    ICE = auto()
    CAR_PAINT = auto()  # in another colour on each instance
    TAIL_LAMPS = auto()
    STREET_LIGHT = auto()  # lit from dusk on
    DRIVEWAY_SNOW = auto()
    SLUSH = auto()  # where a crowd has walked


@dataclass(frozen=True)
class Model(Digested):
    """A mesh in metres. Each other array has a value for each face."""

    mesh: QuadMesh
    finishes: Integers
    details: Integers  # `ALWAYS`, `FINE` or `COARSE`
    is_smooth: Mask

    def where(self, is_kept: Mask) -> "Model":
        """Return the model with only some of its faces, and the vertices that those use."""
        if is_kept.all():
            return self
        used, quads = np.unique(self.mesh.quads[is_kept], return_inverse=True)
        mesh = QuadMesh(self.mesh.vertices[used], quads.reshape(-1, 4))
        return Model(mesh, self.finishes[is_kept], self.details[is_kept], self.is_smooth[is_kept])


class Instances(NamedTuple):
    """A model that is stored once, and shown at each of some pieces."""

    model: Model
    pieces: Floats


Part = list[Instances]  # what one Blender object shows
NamedInstances = Iterable[tuple[str, Model, Floats]]  # the name of a part, a model in it, and its pieces


def group_parts(named: NamedInstances) -> dict[str, Part]:
    """Return the parts by name, each with one entry for each of its models that has any pieces."""
    groups: dict[str, dict[str, Part]] = {}
    for name, model, pieces in named:
        if len(pieces):
            groups.setdefault(name, {}).setdefault(model.digest, []).append(Instances(model, pieces))
    return {
        name: [
            Instances(same[0].model, np.vstack([each.pieces for each in same], dtype=np.float32))
            for same in by_model.values()
        ]
        for name, by_model in groups.items()
    }


def model_of(mesh: QuadMesh, is_smooth: Any) -> Model:
    """Return a mesh as a model in its part's own finish. `is_smooth` is for each face, or for all."""
    zeros = np.zeros(len(mesh.quads), np.int8)
    return Model(mesh, zeros, zeros, np.full(len(zeros), is_smooth))


def join(*models: Model) -> Model:
    """Return one model with the faces of all these."""
    if len(models) == 1:
        return models[0]
    return Model(
        join_meshes(*(each.mesh for each in models)),
        np.concatenate([each.finishes for each in models]),
        np.concatenate([each.details for each in models]),
        np.concatenate([each.is_smooth for each in models]),
    )


def painted(finish: Finish, *models: Model) -> Model:
    """Return the models as one, with this finish on each face that has no other than its part's own."""
    model = join(*models)
    return replace(model, finishes=np.where(model.finishes, model.finishes, np.int8(finish)))


def fine(*models: Model) -> Model:
    """Return the models as one that only a render shows."""
    return _only_at(FINE, join(*models))


def coarse(*models: Model) -> Model:
    """Return the models as one that a render does not show, to stand in for something finer."""
    return _only_at(COARSE, join(*models))


def _only_at(detail: int, model: Model) -> Model:
    model = model.where((model.details == ALWAYS) | (model.details == detail))
    return replace(model, details=np.full_like(model.details, detail))


def copies(model: Model, pieces: Floats) -> Model:
    """Return one model that has a copy of this one at each piece."""
    rows, count = pieces[:, None], len(pieces)
    vertices = rotate(model.mesh.vertices * rows[..., SIZE], rows[..., ROTATION]) + rows[..., CENTRE]
    quads = model.mesh.quads + len(model.mesh.vertices) * np.arange(count)[:, None, None]
    mesh = QuadMesh(vertices.reshape(-1, 3), quads.reshape(-1, 4))
    return Model(
        mesh, np.tile(model.finishes, count), np.tile(model.details, count), np.tile(model.is_smooth, count)
    )


def moved(model: Model, positions: Any, rotations: Any = 0.0) -> Model:
    """Return the model turned by these Euler angles and moved, with a copy for each position."""
    return copies(model, make_pieces(positions, 1.0, rotations))


def mirrored(*models: Model) -> Model:
    """Return the models together with their mirror image, in which Y is negated."""
    model = join(*models)
    return join(
        model, replace(model, mesh=QuadMesh(model.mesh.vertices * (1, -1, 1), model.mesh.quads[:, ::-1]))
    )
