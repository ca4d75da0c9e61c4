"""One cloth, rope or net as nodes, edges and hinges: its mesh, settings and paint turned into records.

Indices count from the body's own start. A node that is fully pinned to an animation is fixed: it has no
inverse mass, and is given its velocity. Every node is also a probe, which is tested for collisions.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csgraph, triu
from scipy.sparse.linalg import spsolve

from ....geometry import bvh
from ....runtime.arrays import Floats, Integers, Mask, Records
from ...rigid.state import STANDARD_GRAVITY
from .. import state
from ..body import Cloth, Rope
from ..discretization import MIN_PIN_WEIGHT
from ..pinning import FULL_PIN
from ..records import body_record, edge_records, make_records, pin_frequencies, stiffness_factors
from . import meshes
from .remeshing import edges_of, face_pairs, hinge_nodes, lengths_of
from .state import LEAF_NEIGHBOURS, OWNS_EDGE, OWNS_FACE, OWNS_NODE, Element, Fabric, Hinge, Leaf

_MIN_NODE_MASS = 0.5  # of the mean. A lighter node would let its edges stretch.
_PROBES_PER_PATCH = 4
_FIXED_FIT_WEIGHT = 1000  # times the node's mass
_DAMPING = 0.8  # times sqrt(gravity / length), the rate at which deformation dies down
_CLOTH_SLEEP, _ROPE_SLEEP = 0.35, 0.1  # factors on the speed below which a jelly sleeps
_EDGE_STIFFNESS = 0.87  # of an edge over that of the sheet, on equilateral triangles
_BUCKLING_STRAIN = 0.05  # up to which an edge of cloth is soft, since it stands for a wrinkle
_BUCKLING_LOAD = 100  # weights of a node that would compress an edge of cloth to nothing
_HANGING_RATIO = 1.0  # nodes that hang on an edge, for each edge between the pins and the furthest node
_BEARING_EDGES = 6  # side by side, in a cloth or a net
_MIN_BENDING_LENGTH = 0.7  # edges. A limper cloth would buckle at every edge, and show its triangles.
_MIN_HINGE_HEIGHT = 0.05  # edges
_FLAT = 1e-3  # rad


class ClothModel:
    """The nodes and constraints of a cloth or a rope. `jelly` is its mesh and settings."""

    def __init__(self, body: Cloth | Rope) -> None:
        body.check()
        self.jelly = body
        self.is_rope = isinstance(body, Rope)
        self.mesh = meshes.of_rope(body) if isinstance(body, Rope) else meshes.of_cloth(body)
        self.rest, elements = self.mesh.nodes, self.mesh.elements
        self.length = float(np.ptp(self.rest, axis=0).max())
        self._edges, self._element_edges = edges_of(elements)
        self._lengths = lengths_of(self.rest, self._edges)
        self.spacing = meshes.spacing_of(self.rest, elements)
        a, b, c = self.rest[elements.T]
        if isinstance(body, Rope):
            self.radius = body.radius
            self._sizes = np.linalg.norm(b - a, axis=1)
            self._areas = 2 * body.radius * self._sizes
            density = body.settings.linear_density / 1000
            self._axial_stiffness = 1000 * body.settings.axial_stiffness
            self._bending_length = body.settings.rope_bending_length / 100
        else:
            self.radius = meshes.CLOTH_RADIUS * self.spacing
            self._sizes = self._areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
            density = body.settings.area_density / 1000
            self._axial_stiffness = 1000 * body.settings.tensile_stiffness * _EDGE_STIFFNESS * self.spacing
            self._bending_length = np.cbrt(
                (body.settings.bending_length / 100) ** 3 + (_MIN_BENDING_LENGTH * self.spacing) ** 3
            )
        mass = body.bulk.mass or density * self._sizes.sum()
        self._density = mass / self._sizes.sum()  # kg/m or kg/m²
        corners = elements[:, : 2 if self.is_rope else 3]
        shares = np.bincount(corners.ravel(), self._sizes.repeat(corners.shape[1]))
        shares = np.maximum(shares, _MIN_NODE_MASS * shares.mean())
        self.masses = mass * shares / shares.sum()
        is_tied = np.zeros(len(body.positions))
        for tie in body.ties:
            is_tied[tie.vertices] = 1
        self.is_fixed = (self.mesh.pins >= FULL_PIN) & (self.mesh.sources @ is_tied == 0)
        self.pinned_probes = np.flatnonzero((self.mesh.pins > MIN_PIN_WEIGHT) & ~self.is_fixed)
        self.inverse_masses, self._hanging_ratio = self._scaled_masses()

    def _scaled_masses(self) -> tuple[Floats, float]:
        """Return the nodes' inverse masses, and the most mass that hangs on an edge over that of its nodes.

        An edge is only as stiff as its nodes are heavy. Where a whole sheet hangs from a few fixed nodes,
        those nearby get more inertia but no more weight (selective mass scaling). They hardly move anyway.
        """
        count = len(self.rest)
        graph = coo_array((np.ones(len(self._edges)), tuple(self._edges.T.astype(np.int32))), (count, count))
        graph = (graph + graph.T).tocsr()
        inertias = self.masses.copy()
        depth = self.length / self.spacing
        if self.is_fixed.any():
            fixed = np.flatnonzero(self.is_fixed)
            hops = csgraph.dijkstra(graph, indices=fixed, unweighted=True, min_only=True)
            free = np.flatnonzero(np.isfinite(hops) & ~self.is_fixed)
            depth = max(depth, hops[free].max(initial=0))
            # The weight is taken to flow to the fixed nodes as a current does.
            potentials = np.zeros(count)
            if len(free):
                potentials[free] = spsolve(csgraph.laplacian(graph).tocsr()[free][:, free], self.masses[free])
            loads = np.abs(np.diff(potentials[self._edges], axis=1))
            np.maximum.at(inertias, self._edges, loads / (_HANGING_RATIO * depth))
        return np.where(self.is_fixed, 0, 1 / inertias), _HANGING_RATIO * depth

    @property
    def binding(self) -> tuple[Integers, Floats]:
        """The nodes and weights whose sum gives each vertex of the skin, but for its offset from them."""
        return self.mesh.skin.nodes, self.mesh.skin.weights

    def _paint(self, name: str) -> Floats:
        """Return a painted group's weight at each node."""
        return self.mesh.sources @ self.jelly.weights_of(name)

    def targets(self, frame: int, nodes: Integers | Mask) -> Floats:
        """Return where the mesh's animation has some nodes at a frame."""
        motion = self.jelly.mesh.positions_at(frame) - self.jelly.positions
        return self.rest[nodes] + (self.mesh.sources @ motion)[nodes]

    def pin_targets(self, frame: int) -> Floats:
        """Return where the animation has the probes of `pins` at a frame."""
        return self.targets(frame, self.pinned_probes)

    @cached_property
    def pins(self) -> Records:
        """A `Pin` record for each node that is pinned softly or tied, with no target yet."""
        nodes = self.pinned_probes
        frequencies = pin_frequencies(self.mesh.pins[nodes])
        return make_records(
            state.Pin, len(nodes), probe=nodes, mass=self.masses[nodes], angular_frequency=frequencies
        )

    @cached_property
    def fully_pinned(self) -> Mask:
        """The vertices of the skin that are fully pinned."""
        return meshes.pins_of(self.jelly, meshes.skin_sources(self.jelly)) >= FULL_PIN

    def arrays(self, fps: float, gravity: Floats) -> dict[str, Any]:
        """Return the body's part of the solver's arrays, by name. Those that are left out are empty."""
        count = len(self.rest)
        nodes = np.arange(count)
        body = self.jelly
        magnitude = float(np.linalg.norm(gravity))
        piece_starts = np.searchsorted(self.mesh.pieces, np.arange(self.mesh.pieces[-1] + 2))
        patch_starts = np.union1d(nodes[::_PROBES_PER_PATCH], piece_starts)
        return {
            "positions": self.rest,
            "velocities": self.mesh.sources @ (body.positions - body.previous_positions) * fps,
            "accelerations": np.tile(gravity, (count, 1)),
            "inverse_masses": self.inverse_masses,
            "nodes": make_records(
                state.Node,
                count,
                mass=self.masses,
                fit_weight=self.masses * (1 + _FIXED_FIT_WEIGHT * self.is_fixed),
                drag=body.swim.drag * self._paint("Drag"),
            ),
            "probes": make_records(
                state.Probe,
                count,
                nodes=nodes[:, None],
                weights=(1, 0, 0, 0),
                is_pinned=self.mesh.pins >= FULL_PIN,
                friction=body.mesh.friction,
                radius=self.radius,
                # What starts exactly on a floor belongs above it, and a border on a wall belongs by the rest.
                safe_position=self.rest
                + self.radius / 2 * (self._inward() / 2 - gravity / (magnitude + 1e-30)),
            ),
            "patches": make_records(
                state.Patch,
                len(patch_starts) - 1,
                probes=np.column_stack([patch_starts[:-1], patch_starts[1:]]),
                cell=-1,
                piece=self.mesh.pieces[patch_starts[:-1]],
            ),
            "pieces": make_records(
                state.Piece,
                len(piece_starts) - 1,
                nodes=np.column_stack([piece_starts[:-1], piece_starts[1:]]),
            ),
            "edges": self._edge_records(),
            "bodies": body_record(
                self.length,
                magnitude,
                cell_size=self.spacing,
                density=body.bulk.density,
                friction=body.mesh.friction,
                damping_rate=_DAMPING * np.sqrt(STANDARD_GRAVITY / self.length),
                buckling_strain=0 if self.is_rope else _BUCKLING_STRAIN,
                may_sleep=magnitude and not body.ties,
                sleep_factor=_ROPE_SLEEP if self.is_rope else _CLOTH_SLEEP,
            ),
            "pins": self.pins.copy(),
        }

    def _inward(self) -> Floats:
        """Return the direction to its neighbours for each node of a border or a rope's end, and else zero."""
        edges = self._edges[self._lengths > 0]
        if self.is_rope:
            is_border = np.bincount(edges.ravel()) == 1
        else:
            is_border = np.isin(
                np.arange(len(self.rest)), self._edges[np.bincount(self._element_edges.ravel()) == 1]
            )
        sums = np.zeros(self.rest.shape)
        np.add.at(sums, edges, self.rest[edges[:, ::-1]] - self.rest[edges])
        return sums * is_border[:, None] / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-30)

    def _edge_records(self) -> Records:
        """Return the edges that can move, in runs that share no node, which a processor overlaps."""
        kept = np.flatnonzero((self._lengths > 0) & ~self.is_fixed[self._edges].all(axis=1))
        kept = kept[np.argsort(_colours(self._edges[kept], len(self.rest)), kind="stable")]
        return edge_records(
            self._edges[kept], self.rest, self.inverse_masses, self._lengths[kept] / self._axial_stiffness
        )

    def elements(self) -> Records:
        """Return an `Element` record for each triangle or segment."""
        elements = self.mesh.elements
        owns = np.zeros(len(elements), int) + (not self.is_rope) * OWNS_FACE
        for bit, features in (
            (OWNS_NODE, elements),
            (OWNS_EDGE, self._element_edges[:, : 1 if self.is_rope else 3]),
        ):
            owners, corners = np.divmod(np.unique(features, return_index=True)[1], features.shape[1])
            np.add.at(owns, owners, bit << corners)
        return make_records(
            Element,
            len(elements),
            nodes=elements,
            owns=owns,
            area=self._areas * self.jelly.swim.drag * self._paint("Drag")[elements].mean(axis=1),
            mass=self._density * self._sizes,
            rest_centre=self.rest[elements].mean(axis=1),
        )

    @cached_property
    def leaves(self) -> Records:
        """A `Leaf` record for each node of the bounding volume hierarchy, with its neighbours after it."""
        elements = self.mesh.elements
        count = bvh.leaves_for(len(elements) // 2)
        leaves = (
            np.searchsorted(len(elements) * np.arange(count) // count, np.arange(len(elements)), "right") - 1
        )
        incidence = coo_array((np.ones(elements.size), (leaves.repeat(3), elements.ravel()))).tocsr()
        sharing = triu(incidence @ incidence.T, format="csr")
        rows, columns = sharing.nonzero()
        slots = np.arange(len(rows)) - sharing.indptr[rows]
        fits = slots < LEAF_NEIGHBOURS
        records = np.zeros(2 * count, Leaf.dtype)
        records["neighbours"][count + rows[fits], slots[fits]] = count + columns[fits]
        return records

    @cached_property
    def hinges(self) -> Records:
        """The `Hinge` records. Rigidity is the weight times the cube of the bending length (Peirce 1930)."""
        hinges = self._rope_hinges() if self.is_rope else self._cloth_hinges()
        hinges = hinges[~self.is_fixed[hinges["nodes"]].all(axis=1)]
        nodes = hinges["nodes"]
        rigidity = self._density * STANDARD_GRAVITY * self._bending_length**3
        hinges["stiffness"] *= rigidity * stiffness_factors(self._paint("Stiffness"))[nodes].mean(axis=1)
        weights = np.abs(hinges["weights"])
        rows = weights * (weights.sum(axis=1) * hinges["stiffness"])[:, None]  # Gershgorin's bound
        bounds = np.bincount(nodes.ravel(), rows.ravel(), len(self.rest)) * self.inverse_masses
        hinges["squared_frequency"] = bounds[nodes].max(axis=1)
        return hinges

    def _bending_span(self, widths: Floats, is_axis_fixed: Mask, tips: Integers) -> Floats:
        """Return the sum of the (2, hinges) widths of the hinges' sides, but for a side that is clamped."""
        is_clamped = is_axis_fixed & self.is_fixed[tips] & ~self.is_fixed[tips[::-1]]
        return (widths * ~is_clamped).sum(axis=0)

    def _cloth_hinges(self) -> Records:
        """Return a hinge of unit rigidity across each edge between two faces, about its angle at rest."""
        nodes = hinge_nodes(self.mesh.elements, face_pairs(self._element_edges))
        a, b, c, d = self.rest[nodes.T]
        lengths = np.linalg.norm(b - a, axis=1)
        arms = np.array([c - a, d - a])
        along = (arms * (b - a)).sum(axis=2) / lengths**2
        wings = arms - along[..., None] * (b - a)
        heights = np.maximum(np.linalg.norm(wings, axis=2), _MIN_HINGE_HEIGHT * self.spacing)
        wings /= heights[..., None]
        normals = np.cross(b - a, wings[0] - wings[1])
        curvatures = (wings.sum(axis=0) * normals).sum(axis=1) / (np.linalg.norm(normals, axis=1) + 1e-30)
        weights = [((along - 1) / heights).sum(axis=0), -(along / heights).sum(axis=0), *(1 / heights)]
        return make_records(
            Hinge,
            len(nodes),
            nodes=nodes,
            weights=np.transpose(weights),
            rest_curvature=curvatures * (np.abs(curvatures) > _FLAT),
            stiffness=2
            * lengths
            / self._bending_span(heights, self.is_fixed[nodes[:, :2]].all(axis=1), nodes[:, 2:].T),
        )

    def _rope_hinges(self) -> Records:
        """Return a hinge of unit rigidity at each node that has two segments. A cord is straight at rest."""
        segments = self.mesh.elements[:, :2]
        ends = np.vstack([segments, segments[:, ::-1]])
        ends = ends[np.bincount(ends[:, 0])[ends[:, 0]] == 2]
        middles, before, _, after = ends[np.argsort(ends[:, 0], kind="stable")].reshape(-1, 4).T
        first, second = (
            np.linalg.norm(self.rest[side] - self.rest[middles], axis=1) for side in (before, after)
        )
        return make_records(
            Hinge,
            len(middles),
            nodes=np.transpose([before, after, middles, middles]),
            weights=np.transpose([1 / first, 1 / second, -1 / first - 1 / second, 0 * first]),
            stiffness=2
            / self._bending_span(
                np.array([first, second]), self.is_fixed[middles], np.array([before, after])
            ),
        )

    def fabric(self) -> Records:
        """Return the one `Fabric` record. Its ranges count from 0, and it has no room for pairs yet."""
        elements = self.mesh.elements
        is_single = self.is_rope and np.bincount(elements[:, :2].ravel()).max() <= 2
        squared_frequency = np.quantile(np.append(self.hinges["squared_frequency"], 0), 0.9)
        return make_records(
            Fabric,
            1,
            elements=(0, len(elements)),
            hinges=(0, len(self.hinges)),
            boxes=(0, len(self.leaves)),
            is_rope=self.is_rope,
            collides_with_self=self.jelly.settings.self_collision if isinstance(self.jelly, Cloth) else True,
            is_held=self.mesh.pins.max() > MIN_PIN_WEIGHT,
            radius=self.radius,
            node_mass=np.median(self.masses),
            area_density=self.masses.sum() / self._areas.sum(),
            hanging_ratio=self._hanging_ratio,
            bearing_edges=1 if is_single else _BEARING_EDGES,
            axial_stiffness=self._axial_stiffness,
            buckling_frequency=np.sqrt(
                _BUCKLING_LOAD * STANDARD_GRAVITY / self.spacing + 4 * squared_frequency
            ),
            squared_bending_frequency=squared_frequency,
            is_stale=1,
        )


def _colours(edges: Integers, count: int) -> list[int]:
    """Return a number for each edge that differs from those of all the edges that share a node with it."""
    taken = [0] * count  # a bit for each colour
    colours = []
    for start, end in edges.tolist():
        used = taken[start] | taken[end]
        free = ~used & (used + 1)
        taken[start] |= free
        taken[end] |= free
        colours.append(free.bit_length())
    return colours
