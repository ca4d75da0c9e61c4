"""One soft body as finite elements: its rest shape, material and paint turned into the kernels' records.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Each tentacle is a chain of
further nodes, joined by edges. A piece is a connected part of the cage, or a tentacle. Probes are the points
of its surface that are tested for collisions, and a patch is the probes of one cell. A pin holds a probe to
the mesh's animation. Lattice coordinates measure the undeformed cage, in cells. Paint is a weight for each
vertex of the mesh, such as Pin or Drag.

A record is a row of a numpy structured array, and `jelly` is the body's mesh and settings.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...geometry.transforms import transform_points
from ...runtime.arrays import Floats, Integers, Mask, Records
from . import state
from .body import SoftBody
from .cage import CORNERS
from .material import Material
from .pinning import FIRM_PIN, PinCorrection
from .records import body_record, edge_records, make_records, pin_frequencies, stiffness_factors
from .rest_shape import RestShape
from .tentacles import Tentacle

_INCOMPRESSIBLE_POISSON_RATIO = 0.4  # Above it, a body keeps its volume when it is dented or crushed.
_LOSS_PER_DAMPING, _MAX_LOSS_FACTOR = 1.5, 0.5
_RIGHTING_ACCELERATION = 1.5  # m/s² more at a body's top than at its bottom, at an Upright of 1
_VIEWPOINT_HEIGHT = 0.27  # of a piece's height, above its centre
_VELOCITY_FIT_RCOND = 1e-6  # A flat mesh says nothing about how velocity varies across it.

# The solver's edge vectors are sums of four parallel edges, which scales its metrics and volumes.
_METRIC_SCALE = 16
_VOLUME_SCALE = 64
_HOURGLASS_COMPLIANCE = 48  # It gives a beam of cells its true bending stiffness.

# Pins.
MIN_PIN_WEIGHT = 0.01
_MIN_PIN_MASS = 0.1  # of the mean over the probes
_PINNED_FIT_WEIGHT = 1000  # times the node's mass

# Tentacles.
_MIN_TENTACLE_RADIUS = 0.03  # cells
_BENDING_COMPLIANCE = 60  # of a link across a bend, over that of one to the cage
_ROOT_DEPTH = 0.3  # links behind the root, where the cage holds the second node


def _mean_radius(tentacle: Tentacle) -> float:
    """Return a tentacle's mean radius in cells, but no less than a minimum that gives it some mass."""
    return max(tentacle.radii.mean(), _MIN_TENTACLE_RADIUS)


@dataclass
class Discretization:
    """The nodes, cells and constraints of one body, with indices that count from its own start."""

    jelly: SoftBody
    rest_shape: RestShape
    largest_length: float  # m, of the largest body in the simulation

    @cached_property
    def rest(self) -> Floats:
        """The nodes' world positions at the start."""
        return transform_points(self.jelly.lattice.matrix, self.rest_shape.nodes)

    @property
    def binding(self) -> tuple[Integers, Floats]:
        """The nodes and weights whose sum gives each vertex of the skin."""
        return self.rest_shape.skin

    @property
    def length(self) -> float:
        """The body's longest side, in metres."""
        return self.jelly.lattice.length

    @cached_property
    def volumes(self) -> Floats:
        """The volume of solid in each cell, in m³."""
        return self.rest_shape.cage.volume_fractions * self.jelly.lattice.cell_size**3

    @cached_property
    def material(self) -> Material:
        return Material.of(self.jelly, float(self.volumes.sum()), self.largest_length)

    @cached_property
    def masses(self) -> Floats:
        """The nodes' lumped masses, in kg."""
        cell_size = self.jelly.lattice.cell_size
        volumes = [np.bincount(self.rest_shape.cage.corners.ravel(), np.repeat(self.volumes / 8, 8))]
        for tentacle in self.rest_shape.tentacles:
            link_length = np.linalg.norm(np.diff(tentacle.nodes, axis=0), axis=1).mean()
            link_volume = np.pi * _mean_radius(tentacle) ** 2 * link_length * cell_size**3
            volumes.append(np.full(len(tentacle.nodes), link_volume))
        return self.material.density * np.concatenate(volumes)

    @cached_property
    def _nearest_vertices(self) -> Integers:
        """The three nearest vertices to each node, among those of the solid or of the node's tentacle."""
        groups = [
            np.unique(self.jelly.solid_faces),
            *(tentacle.vertices for tentacle in self.rest_shape.tentacles),
        ]
        offsets = [0, *self.rest_shape.piece_offsets[-len(groups) :]]
        nearest = []
        for vertices, (first, last) in zip(groups, pairwise(offsets), strict=True):
            _, indices = KDTree(self.jelly.positions[vertices]).query(self.rest[first:last], [1, 2, 3])
            nearest.append(vertices[indices % len(vertices)])  # A missing neighbour is one past the end.
        return np.concatenate(nearest)

    def _node_weights(self, name: str) -> Floats:
        """Return a painted group's weight at each node."""
        weights = self.jelly.weights_of(name)
        if not np.ptp(weights):
            return np.full(len(self.rest), weights[0])
        return weights[self._nearest_vertices].mean(axis=1)

    @cached_property
    def _stiffness_factors(self) -> Floats:
        """The fraction of the material's stiffness that each node has, by its paint."""
        return stiffness_factors(self._node_weights("Stiffness"))

    def arrays(self, fps: float, gravity: Floats) -> dict[str, Any]:
        """Return the body's part of the solver's arrays, by name."""
        cage = self.rest_shape.cage
        return {
            "positions": self.rest,
            "velocities": self.initial_velocities(fps),
            "accelerations": np.tile(gravity, (len(self.rest), 1)),
            "inverse_masses": 1 / self.masses,
            "nodes": self.nodes(),
            "cells": self.cells(),
            "cell_shapes": self.cell_shapes(),
            "cell_boxes": np.zeros((len(cage.corners), 6)),
            "bvh_boxes": cage.bvh_boxes,
            "probes": self.probes.copy(),
            "patches": self.patches(),
            "pieces": self.pieces(),
            "links": self.links(),
            "edges": self.edges(),
            "bodies": self.body(float(np.linalg.norm(gravity))),
            "distances": cage.field.distances.ravel(),
            "pins": self.pins.copy(),
        }

    def initial_velocities(self, fps: float) -> Floats:
        """Return the nodes' velocities in m/s: the rigid part of the mesh's motion into the first frame."""
        if self.jelly.earlier is None:
            return np.zeros_like(self.rest)
        positions = self.jelly.positions
        centre = positions.mean(axis=0)
        velocities = (positions - self.jelly.earlier) * fps
        mean = velocities.mean(axis=0)
        gradient = np.linalg.lstsq(positions - centre, velocities - mean, rcond=_VELOCITY_FIT_RCOND)[0]
        return mean + (self.rest - centre) @ (gradient - gradient.T) / 2

    def nodes(self) -> Records:
        """Return a `Node` record for each node.

        `fit_weight` is its weight when a rigid motion is fitted, and `righting` is the upward acceleration in
        water that turns the body upright.
        """
        pinned_fractions = np.zeros(len(self.rest))
        probes = self.probes[self.pins["probe"]]
        np.maximum.at(pinned_fractions, probes["nodes"], probes["weights"] * probes["is_pinned"][:, None])
        heights = self.rest @ self.jelly.axes[:, 2]
        relative_heights = (heights - np.average(heights, weights=self.masses)) / np.ptp(heights)
        return make_records(
            state.Node,
            len(self.rest),
            mass=self.masses,
            fit_weight=self.masses * (1 + _PINNED_FIT_WEIGHT * pinned_fractions),
            drag=self.jelly.swim.drag * self._node_weights("Drag"),
            righting=_RIGHTING_ACCELERATION * self.jelly.swim.upright * relative_heights,
        )

    def cells(self) -> Records:
        """Return a `Cell` record for each hexahedron. A cell that is partly empty is that much softer."""
        corners = self.rest_shape.cage.corners
        material = self.material
        edges = self.jelly.lattice.cell_edges
        volumes = self.volumes * self._stiffness_factors[corners].mean(axis=1)
        signs = 2 * CORNERS - 1
        inverse_squares = 1 / edges**2
        hourglass_factors = np.array(  # of the modes xy, xz, yz and xyz
            [
                inverse_squares[:2].mean(),
                inverse_squares[::2].mean(),
                inverse_squares[1:].mean(),
                inverse_squares.mean() / 3,
            ]
        )
        return make_records(
            state.Cell,
            len(corners),
            corners=corners,
            inverse_metric=np.diag(inverse_squares / _METRIC_SCALE),
            inverse_rest_volume=1 / (_VOLUME_SCALE * edges.prod()),
            inverse_mass_matrix=np.einsum("cn,ni,nj->cij", 1 / self.masses[corners], signs, signs),
            shear_compliance=1 / (material.shear_modulus * volumes),
            bulk_compliance=1 / (material.lame_lambda * volumes),
            hourglass_compliance=_HOURGLASS_COMPLIANCE
            / (material.youngs_modulus * volumes[:, None] * hourglass_factors),
        )

    def cell_shapes(self) -> Records:
        """Return a `CellShape` record for each hexahedron: what the solver's inner loop does not need of it.

        That is its rest shape, which dents may change, its volume before any, and its `pulse`, which is the
        fraction of its width by which it contracts to swim.
        """
        cage = self.rest_shape.cage
        edges = self.jelly.lattice.cell_edges
        return make_records(
            state.CellShape,
            len(cage.corners),
            origin=cage.nodes[cage.corners[:, 0]],
            piece=cage.node_pieces[cage.corners[:, 0]],
            rest_metric=np.diag(_METRIC_SCALE * edges**2),
            initial_volume=_VOLUME_SCALE * edges.prod(),
            pulse=self.jelly.swim.pulse * self._node_weights("Pulse")[cage.corners].mean(axis=1),
        )

    @cached_property
    def _probe_positions(self) -> Floats:
        """The lattice coordinates of the cage's probes: those on the surface, then one deep inside."""
        return np.vstack([self.rest_shape.probes.positions, self.rest_shape.cage.field.deepest])

    @cached_property
    def _probe_cells(self) -> Integers:
        """The cell that holds each of `_probe_positions`."""
        return self.rest_shape.cage.cells_of(self._probe_positions)

    @cached_property
    def _probe_order(self) -> Integers:
        """The order that sorts the cage's probes by cell, in which their records are."""
        return np.argsort(self._probe_cells, kind="stable")

    @cached_property
    def probes(self) -> Records:
        """The `Probe` records: the cage's, sorted by cell, and then one at each node of a tentacle."""
        probes = np.concatenate([self._cage_probes()[self._probe_order], self._tentacle_probes()])
        probes["safe_position"] = transform_points(self.jelly.lattice.matrix, probes["lattice_position"])
        probes["friction"] = self.jelly.mesh.friction
        return probes

    def _cage_probes(self) -> Records:
        """Return the `Probe` records of the cage, in the order of `_probe_positions`.

        `has_outside` is false on a sheet or a spike, where neither side is the outside. Cells need not be
        cubes, so a normal is stored times their `aspect`, the edges over the size, and is not of unit length.
        """
        cage = self.rest_shape.cage
        surface = self.rest_shape.probes
        probes = make_records(state.Probe, len(self._probe_positions), lattice_position=self._probe_positions)
        probes["nodes"], probes["weights"] = cage.bind(self._probe_positions)
        on_surface = probes[: len(surface.positions)]
        on_surface["lattice_normal"] = surface.normals * cage.field.aspect
        on_surface["has_outside"] = surface.has_outside
        on_surface["area"] = surface.areas * self.jelly.lattice.cell_size**2
        on_surface["is_pinned"] = self._pin_weights > FIRM_PIN
        return probes

    def _tentacle_probes(self) -> Records:
        """Return a `Probe` record at each node of the tentacles."""
        nodes = np.arange(len(self.rest_shape.cage.nodes), len(self.rest))
        radii = np.concatenate([[], *(tentacle.radii for tentacle in self.rest_shape.tentacles)])
        return make_records(
            state.Probe,
            len(nodes),
            nodes=nodes[:, None],
            weights=(1, 0, 0, 0),
            lattice_position=self.rest_shape.nodes[nodes],
            radius=radii * self.jelly.lattice.cell_size,
        )

    def patches(self) -> Records:
        """Return a `Patch` record for each cell that has probes, and for each node of a tentacle.

        A tentacle's first two nodes get none, because they may be inside the body.
        """
        cage = self.rest_shape.cage
        offsets = self.rest_shape.piece_offsets
        cage_probe_count = len(self._probe_positions)
        cells, firsts = np.unique(self._probe_cells[self._probe_order], return_index=True)
        ranges = np.column_stack([firsts, [*firsts[1:], cage_probe_count]])
        pieces = cage.node_pieces[cage.corners[cells, 0]]
        patches = [make_records(state.Patch, len(cells), probes=ranges, cell=cells, piece=pieces)]
        piece_count = len(offsets) - 1
        for piece in range(piece_count - len(self.rest_shape.tentacles), piece_count):
            probes = np.arange(offsets[piece] + 2, offsets[piece + 1]) - len(cage.nodes) + cage_probe_count
            ranges = np.column_stack([probes, probes + 1])
            patches.append(make_records(state.Patch, len(probes), probes=ranges, cell=-1, piece=piece))
        return np.concatenate(patches, dtype=state.Patch.dtype)

    def pieces(self) -> Records:
        """Return a `Piece` record for each connected part of the cage, and then for each tentacle."""
        offsets = self.rest_shape.piece_offsets
        is_tentacle = offsets[:-1] >= len(self.rest_shape.cage.nodes)
        return make_records(
            state.Piece, len(is_tentacle), nodes=list(pairwise(offsets)), is_tentacle=is_tentacle
        )

    def edges(self) -> Records:
        """Return the `Edge` records of all the tentacles, which hold their length however soft the jelly."""
        first = len(self.rest_shape.cage.nodes)
        ends = np.setdiff1d(np.arange(first, len(self.rest)), self.rest_shape.piece_offsets)
        return edge_records(np.column_stack([ends - 1, ends]), self.rest, 1 / self.masses, 0.0)

    def links(self) -> Records:
        """Return the `Link` records of all the tentacles."""
        links = [np.zeros(0, state.Link.dtype)]
        first_node = len(self.rest_shape.cage.nodes)
        for tentacle in self.rest_shape.tentacles:
            links.append(self._tentacle_links(tentacle, first_node + np.arange(len(tentacle.nodes))))
            first_node += len(tentacle.nodes)
        return np.concatenate(links)

    def _tentacle_links(self, tentacle: Tentacle, nodes: Integers) -> Records:
        """Return a tentacle's links: two to the cage, and one across each bend.

        `nodes` are the indices of its nodes. A link keeps the length of a weighted sum of five nodes: here
        either one node less another, or one node less a point that four nodes of the cage give.
        """
        root = tentacle.nodes[0]
        behind_root = root + _ROOT_DEPTH * (root - tentacle.nodes[1])
        ties = self.rest_shape.cage.bind(np.array([root, behind_root]))
        links = make_records(state.Link, len(nodes), weights=(1, -1, 0, 0, 0))
        links["nodes"][:2] = np.column_stack([nodes[:2], ties.nodes])
        links["weights"][:2, 1:] = -ties.weights
        links["nodes"][2:, :2] = np.column_stack([nodes[:-2], nodes[2:]])
        offsets = np.einsum("ln,lnx->lx", links["weights"], self.rest[links["nodes"]])
        links["rest_length"] = np.linalg.norm(offsets, axis=1)
        cross_section = np.pi * (_mean_radius(tentacle) * self.jelly.lattice.cell_size) ** 2
        links["compliance"] = links["rest_length"] / (
            self.material.youngs_modulus * cross_section * self._stiffness_factors[links["nodes"][:, 0]]
        )
        links["compliance"][2:] *= _BENDING_COMPLIANCE
        return links

    @cached_property
    def _pin_weights(self) -> Floats:
        """The painted Pin weight at each probe of the surface."""
        return self.rest_shape.probes.interpolate(self.jelly.weights_of("Pin"))

    @cached_property
    def pin_correction(self) -> PinCorrection | None:
        """What puts fully pinned vertices exactly on their animation, or None if there are none."""
        return PinCorrection.of(self.jelly)

    @property
    def fully_pinned(self) -> Mask:
        """The vertices of the skin that are fully pinned."""
        correction = self.pin_correction
        return correction.is_full if correction else np.zeros(len(self.jelly.skin_positions), bool)

    @cached_property
    def pinned_probes(self) -> Integers:
        """The surface's probes that have a pin. The firmest are last, so that they prevail in the solver."""
        order = np.argsort(self._pin_weights, kind="stable")
        return order[self._pin_weights[order] > MIN_PIN_WEIGHT]

    def pin_targets(self, frame: int) -> Floats:
        """Return where the animation has the probes of `pins` at a frame."""
        return self.rest_shape.probes.interpolate(self.jelly.mesh.positions_at(frame))[self.pinned_probes]

    @cached_property
    def pins(self) -> Records:
        """A `Pin` record for each of `pinned_probes`, with no target yet."""
        weights = self._pin_weights[self.pinned_probes]
        areas = self.rest_shape.probes.areas
        mass_fractions = np.maximum(areas / areas.sum(), _MIN_PIN_MASS / len(areas))
        return make_records(
            state.Pin,
            len(weights),
            probe=np.argsort(self._probe_order)[self.pinned_probes],
            mass=self.masses.sum() * mass_fractions[self.pinned_probes],
            angular_frequency=pin_frequencies(weights),
        )

    def body(self, gravity: float) -> Records:
        """Return the one `Body` record. `gravity` is a magnitude in m/s²."""
        body = self.jelly
        lattice = body.lattice
        field = self.rest_shape.cage.field
        has_several_pieces = len(self.rest_shape.piece_offsets) > 2
        # A body that swims, or has Memory (a spring towards its rest shape), never sleeps.
        is_restless = len(self.pins) or self.rest_shape.tentacles or body.swim.pulse or body.settings.memory
        return body_record(
            lattice.length,
            gravity,
            grid_shape=field.distances.shape,
            voxels_per_cell=field.voxels_per_cell,
            aspect=field.aspect,
            cell_size=lattice.cell_size,
            collides_with_self=not lattice.is_compact or field.is_hollow or has_several_pieces,
            is_pinned=self.probes["is_pinned"].any(),
            density=self.material.density,
            friction=body.mesh.friction,
            loss_factor=min(_LOSS_PER_DAMPING * body.settings.damping, _MAX_LOSS_FACTOR),
            contact_modulus=self.material.youngs_modulus / (1 - self.material.poisson_ratio**2),
            viscosity=self.material.viscosity,
            damping_rate=self.material.damping_rate,
            yield_strain=body.settings.yields_at,
            keeps_volume=self.material.poisson_ratio > _INCOMPRESSIBLE_POISSON_RATIO,
            swim_axis=body.axes[:, 2] @ lattice.matrix[:3, :3] / lattice.cell_edges,
            pulse_rate=body.swim.rate,
            sleep_factor=1,
            may_sleep=gravity and not is_restless,
        )

    def viewpoints(self, positions: Floats, up: Floats) -> Floats:
        """Return a point for each piece that is taken to be outside all colliders at the start.

        It is above the piece's centre, so that a body that starts half in the floor comes out on top.
        """
        pieces = np.split(positions, self.rest_shape.piece_offsets[1:-1])
        return np.array(
            [piece.mean(axis=0) + _VIEWPOINT_HEIGHT * np.ptp(piece @ up) * up for piece in pieces]
        )
