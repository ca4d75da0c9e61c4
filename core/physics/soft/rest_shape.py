"""All that follows from a mesh's shape alone. Copies of a mesh share one, whatever their size and place."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from .body import SoftBody
from .cage import Binding, Cage
from .probes import Probes
from .tentacles import Tentacle, found_in
from .voxels import Field

_LINK = 1.5  # cells


@dataclass(frozen=True)
class Mould:
    """In lattice coordinates. The nodes are the cage's, and then each tentacle's."""

    cage: Cage
    probes: Probes
    tentacles: list[Tentacle]
    nodes: Floats
    skin: Binding  # of the vertices that are shown

    @classmethod
    def of(cls, jelly: SoftBody, shown: Floats, aspect: Floats, marked: Integers) -> Self:
        vertices, lattice = shown[: len(jelly.places)], jelly.lattice
        distances, scatter = Field.of(vertices, jelly.flesh, lattice.counts, aspect)
        cage = Cage.of(distances, np.vstack([scatter.places, vertices[np.unique(jelly.flesh)]]))
        tentacles = [
            replace(each, nodes=each.nodes / aspect)
            for each in found_in(vertices * aspect, jelly.mesh.faces, jelly.flesh, _LINK)
        ]
        skin, first = cage.bind(shown), len(cage.nodes)
        for each in tentacles:
            link = np.minimum(each.stations.astype(int), len(each.nodes) - 2)
            skin.nodes[each.vertices] = first + link[:, None] + (0, 1, 0, 0)
            skin.weights[each.vertices] = (1, 0, 0, 0) + (each.stations - link)[:, None] * (-1, 1, 0, 0)
            first += len(each.nodes)
        nodes = np.vstack([cage.nodes, *(each.nodes for each in tentacles)])
        return cls(
            cage,
            Probes.on(vertices, jelly.flesh, scatter, distances, marked, shown[len(vertices) :]),
            tentacles,
            nodes,
            skin,
        )

    @property
    def pieces(self) -> Integers:
        """Where each piece's nodes start, and the last one's end. A tentacle is a piece of its own."""
        sizes = [0, *np.bincount(self.cage.pieces), *(len(each.nodes) for each in self.tentacles)]
        return np.cumsum(sizes)


@dataclass
class Moulds:
    made: dict[tuple[bytes, ...], Mould] = field(default_factory=dict)

    def of(self, jelly: SoftBody) -> Mould:
        lattice, pins = jelly.lattice, jelly.painted("Pin")
        shown, aspect = lattice.coordinates_of(jelly.shown), lattice.sizes / lattice.cell
        marked = np.flatnonzero(pins > 0.5)
        rounded = (np.rint(each * 1728).astype(np.int64) for each in (shown, aspect))
        key = tuple(each.tobytes() for each in (*rounded, jelly.flesh, jelly.mesh.faces, marked))
        if key not in self.made:
            self.made[key] = Mould.of(jelly, shown, aspect, marked)
        return self.made[key]
