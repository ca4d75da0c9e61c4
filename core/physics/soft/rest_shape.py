"""All that follows from a mesh's shape alone. Copies of a mesh share it, whatever their size and position.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Each tentacle is a chain of
further nodes. The skin is the mesh that the nodes deform, and probes are the points that are tested for
collisions. Lattice coordinates measure the undeformed cage, in cells.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from .body import SoftBody
from .cage import Binding, Cage
from .probes import SurfaceProbes
from .signed_distance import DistanceField
from .tentacles import Tentacle, find_tentacles

_TENTACLE_LINK_LENGTH = 1.5  # cells
_KEY_STEPS_PER_CELL = 1728  # Meshes whose coordinates round to the same steps count as copies.


@dataclass(frozen=True)
class RestShape:
    """An undeformed body, in lattice coordinates."""

    cage: Cage
    probes: SurfaceProbes
    tentacles: list[Tentacle]
    nodes: Floats  # the cage's, and then each tentacle's
    skin: Binding  # of the vertices of the baked mesh

    @classmethod
    def of(cls, body: SoftBody, skin_positions: Floats, aspect: Floats, pinned: Integers) -> Self:
        """Return the rest shape of a body whose skin has these lattice coordinates.

        `aspect` is a cell's edges over its size. Each of the `pinned` vertices gets a probe close by.
        """
        vertices = skin_positions[: len(body.positions)]
        added = skin_positions[len(vertices) :]
        field, samples = DistanceField.of(vertices, body.solid_faces, body.lattice.counts, aspect)
        cage = Cage.of(field, np.vstack([samples.positions, vertices[np.unique(body.solid_faces)]]))
        # Tentacles are traced in the body's true proportions.
        traced = find_tentacles(vertices * aspect, body.mesh.faces, body.solid_faces, _TENTACLE_LINK_LENGTH)
        tentacles = [replace(tentacle, nodes=tentacle.nodes / aspect) for tentacle in traced]
        skin = cage.bind(skin_positions)
        _bind_tentacles(skin, tentacles, len(cage.nodes))
        nodes = np.vstack([cage.nodes, *(tentacle.nodes for tentacle in tentacles)])
        probes = SurfaceProbes.on(vertices, body.solid_faces, samples, field, pinned, added)
        return cls(cage, probes, tentacles, nodes, skin)

    @property
    def piece_offsets(self) -> Integers:
        """The first node of each piece, and then the number of nodes. Each tentacle is a piece of its own."""
        sizes = [
            0,
            *np.bincount(self.cage.node_pieces),
            *(len(tentacle.nodes) for tentacle in self.tentacles),
        ]
        return np.cumsum(sizes)


def _bind_tentacles(skin: Binding, tentacles: list[Tentacle], first_node: int) -> None:
    """Bind each vertex of a tentacle to the two nodes that it lies between, instead of to the cage.

    `skin` is changed in place. `first_node` is the index of the first tentacle's first node.
    """
    for tentacle in tentacles:
        # A vertex's parameter is its distance from the root, counted in links between nodes.
        link = np.minimum(tentacle.parameters.astype(int), len(tentacle.nodes) - 2)
        fraction = (tentacle.parameters - link)[:, None]
        skin.nodes[tentacle.vertices] = first_node + link[:, None] + (0, 1, 0, 0)
        skin.weights[tentacle.vertices] = (1, 0, 0, 0) + fraction * (-1, 1, 0, 0)
        first_node += len(tentacle.nodes)


class RestShapeCache:
    """Builds one rest shape for all the copies of a mesh."""

    def __init__(self) -> None:
        self._shapes: dict[tuple[bytes, ...], RestShape] = {}

    def get(self, body: SoftBody) -> RestShape:
        """Return a body's rest shape, which is built only if no earlier body had the same."""
        lattice = body.lattice
        skin_positions = lattice.coordinates_of(body.skin_positions)
        aspect = lattice.cell_edges / lattice.cell_size
        pinned = np.flatnonzero(body.weights_of("Pin") > 0.5)
        rounded = (
            np.rint(array * _KEY_STEPS_PER_CELL).astype(np.int64) for array in (skin_positions, aspect)
        )
        key = tuple(array.tobytes() for array in (*rounded, body.solid_faces, body.mesh.faces, pinned))
        if key not in self._shapes:
            self._shapes[key] = RestShape.of(body, skin_positions, aspect, pinned)
        return self._shapes[key]
