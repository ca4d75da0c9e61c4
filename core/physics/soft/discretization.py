"""A jelly, its mould and its matter as the kernels' arrays."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...geometry.transforms import transform_points
from ...runtime.arrays import Floats, Integers, Records
from . import state
from .body import SoftBody
from .cage import CORNERS
from .material import Matter
from .pinning import FIRM_PIN, FULL_PIN, PinCorrection
from .rest_shape import Mould
from .sleeping import ROUSED

_SOFTEST = 0.03  # of the stiffness, at a weight of 0
_HALF_PIN = 4 * np.pi  # radians a second, at a weight of a half
_PARTING = 0.25  # of the speed from a fall through its own size
_BENDING = 60  # how much more a link across a tentacle's bend gives than one along it
_RIGHTING = 1.5  # m/s², from its bottom to its top


def _records(kind: Any, count: int, **fields: Any) -> Records:
    made = np.zeros(count, kind)
    for name, values in fields.items():
        made[name] = values
    return made


@dataclass
class Discretization:
    """One body. Its indices count from its own start."""

    jelly: SoftBody
    mould: Mould
    largest: float  # the length of the largest body in the simulation

    @cached_property
    def rest(self) -> Floats:
        return transform_points(self.jelly.lattice.matrix, self.mould.nodes)

    @cached_property
    def volumes(self) -> Floats:
        return self.mould.cage.fills * self.jelly.lattice.cell**3

    @cached_property
    def matter(self) -> Matter:
        return Matter.of(self.jelly, float(self.volumes.sum()), self.largest)

    @cached_property
    def masses(self) -> Floats:
        cell = self.jelly.lattice.cell
        volumes = [np.bincount(self.mould.cage.corners.ravel(), np.repeat(self.volumes / 8, 8))]
        for each in self.mould.tentacles:
            link = np.linalg.norm(np.diff(each.nodes, axis=0), axis=1).mean()
            volumes.append(
                np.full(len(each.nodes), np.pi * max(each.radii.mean(), 0.03) ** 2 * link * cell**3)
            )
        return self.matter.density * np.concatenate(volumes)

    @cached_property
    def _nearest_vertices(self) -> Integers:
        """A few for each node: a cage's among the flesh, and a tentacle's among its own."""
        groups = [np.unique(self.jelly.flesh), *(each.vertices for each in self.mould.tentacles)]
        ends = [0, *self.mould.pieces[-len(groups) :]]
        return np.concatenate(
            [
                group[
                    KDTree(self.jelly.places[group]).query(self.rest[first:last], [1, 2, 3])[1] % len(group)
                ]
                for group, (first, last) in zip(groups, pairwise(ends), strict=True)
            ]
        )

    def _painted(self, name: str) -> Floats:
        """At each node."""
        weights = self.jelly.painted(name)
        return (
            weights[self._nearest_vertices].mean(axis=1)
            if np.ptp(weights)
            else np.full(len(self.rest), weights[0])
        )

    @cached_property
    def _firmness(self) -> Floats:
        return _SOFTEST ** (1 - self._painted("Stiffness"))

    def velocities(self, fps: float) -> Floats:
        if self.jelly.earlier is None:
            return np.zeros_like(self.rest)
        places, centre = self.jelly.places, self.jelly.places.mean(axis=0)
        travels = (places - self.jelly.earlier) * fps
        gradient = np.linalg.lstsq(places - centre, travels - travels.mean(axis=0), rcond=1e-6)[0]
        return travels.mean(axis=0) + (self.rest - centre) @ (gradient - gradient.T) / 2

    def nodes(self) -> Records:
        pinned, probes = np.zeros(len(self.rest)), self.probes[self.pins["probe"]]
        np.maximum.at(pinned, probes["nodes"], probes["weights"] * probes["is_held"][:, None])
        heights = self.rest @ self.jelly.axes[:, 2]
        tops = (heights - np.average(heights, weights=self.masses)) / np.ptp(heights)
        return _records(
            state.NODE,
            len(self.rest),
            mass=self.masses,
            heft=self.masses * (1 + 1000 * pinned),
            drag=self.jelly.swim.drag * self._painted("Drag"),
            top=_RIGHTING * self.jelly.swim.upright * tops,
        )

    def cells(self) -> Records:
        corners, matter, sizes = self.mould.cage.corners, self.matter, self.jelly.lattice.sizes
        volumes, signs = self.volumes * self._firmness[corners].mean(axis=1), 2 * CORNERS - 1
        spans = 1 / sizes**2
        bending = np.array([spans[:2].mean(), spans[::2].mean(), spans[1:].mean(), spans.mean() / 3])
        return _records(
            state.CELL,
            len(corners),
            corners=corners,
            metric=np.diag(spans / 16),
            per_volume=1 / (64 * sizes.prod()),
            spread=np.einsum("cn,ni,nj->cij", 1 / self.masses[corners], signs, signs),
            shear_give=1 / (matter.shear * volumes),
            bulk_give=1 / (matter.bulk * volumes),
            hourglass=48 / (matter.young * volumes[:, None] * bending),
        )

    def forms(self) -> Records:
        cage, sizes = self.mould.cage, self.jelly.lattice.sizes
        return _records(
            state.FORM,
            len(cage.corners),
            origin=cage.nodes[cage.corners[:, 0]],
            piece=cage.pieces[cage.corners[:, 0]],
            rest=np.diag(16 * sizes**2),
            volume=64 * sizes.prod(),
            pulse=self.jelly.swim.pulse * self._painted("Pulse")[cage.corners].mean(axis=1),
        )

    @cached_property
    def _homes(self) -> tuple[Floats, Integers, Integers]:
        """Each probe's place and cell, and their order by cell. The surface's come first, then one inside."""
        homes = np.vstack([self.mould.probes.places, self.mould.cage.field.deepest])
        cells = self.mould.cage.cells_of(homes)
        return homes, cells, np.argsort(cells, kind="stable")

    @cached_property
    def probes(self) -> Records:
        (homes, _, order), surface, cell = self._homes, self.mould.probes, self.jelly.lattice.cell
        made = _records(state.PROBE, len(homes), home=homes)
        made["nodes"], made["weights"] = self.mould.cage.bind(homes)
        outer = made[: len(surface.places)]
        outer["facing"], outer["is_sided"] = surface.normals * self.mould.cage.field.aspect, surface.is_sided
        outer["area"], outer["is_held"] = surface.areas * cell**2, self._pin_weights > FIRM_PIN
        links = np.arange(len(self.mould.cage.nodes), len(self.rest))
        radii = np.concatenate([[], *(each.radii for each in self.mould.tentacles)]) * cell
        along = _records(
            state.PROBE,
            len(links),
            nodes=links[:, None],
            weights=(1, 0, 0, 0),
            home=self.mould.nodes[links],
            radius=radii,
        )
        made = np.concatenate([made[order], along])
        made["safe"], made["friction"] = (
            transform_points(self.jelly.lattice.matrix, made["home"]),
            self.jelly.mesh.friction,
        )
        return made

    def patches(self) -> Records:
        """The probes of a cell, or a tentacle's node. Its first two may be in the flesh, and feel nothing."""
        (homes, cells, order), cage, ends = self._homes, self.mould.cage, self.mould.pieces
        owners, firsts = np.unique(cells[order], return_index=True)
        rows = [
            np.column_stack([firsts, [*firsts[1:], len(homes)], owners, cage.pieces[cage.corners[owners, 0]]])
        ]
        for piece in range(len(ends) - 1 - len(self.mould.tentacles), len(ends) - 1):
            own = np.arange(ends[piece] + 2, ends[piece + 1]) - len(cage.nodes) + len(homes)
            rows.append(np.column_stack([own, own + 1, 0 * own - 1, 0 * own + piece]))
        table = np.vstack(rows)
        return _records(state.PATCH, len(table), probes=table[:, :2], cell=table[:, 2], piece=table[:, 3])

    def pieces(self) -> Records:
        ends = self.mould.pieces
        is_chain = ends[:-1] >= len(self.mould.cage.nodes)
        return _records(state.PIECE, len(is_chain), nodes=list(pairwise(ends)), is_chain=is_chain)

    def links(self) -> Records:
        """Along each tentacle, and across each bend. Its root and a point behind that are on the cage."""
        made, first, cell = [np.zeros(0, state.LINK)], len(self.mould.cage.nodes), self.jelly.lattice.cell
        for each in self.mould.tentacles:
            chain = first + np.arange(len(each.nodes))
            root, behind = each.nodes[0], each.nodes[0] + 0.3 * (each.nodes[0] - each.nodes[1])
            ties = self.mould.cage.bind(np.array([root, behind]))
            links = _records(state.LINK, 2 * len(chain) - 1, weights=(1, -1, 0, 0, 0))
            links["nodes"][:2], links["weights"][:2, 1:] = (
                np.column_stack([chain[:2], ties.nodes]),
                -ties.weights,
            )
            links["nodes"][2:, :2] = [*pairwise(chain), *zip(chain, chain[2:], strict=False)]
            runs = np.einsum("ln,lnx->lx", links["weights"], self.rest[links["nodes"]])
            links["length"] = np.linalg.norm(runs, axis=1)
            section = np.pi * (max(each.radii.mean(), 0.03) * cell) ** 2
            links["give"] = links["length"] / (
                self.matter.young * section * self._firmness[links["nodes"][:, 0]]
            )
            links["give"][len(chain) + 1 :] *= _BENDING
            made.append(links)
            first += len(chain)
        return np.concatenate(made)

    @cached_property
    def _pin_weights(self) -> Floats:
        return self.mould.probes.taken_from(self.jelly.painted("Pin"))

    @cached_property
    def pin_correction(self) -> PinCorrection | None:
        return PinCorrection.of(self.jelly)

    @cached_property
    def pinned(self) -> Integers:
        """Of the surface's probes, with the firmest last so that they have the last word."""
        order = np.argsort(self._pin_weights, kind="stable")
        return order[self._pin_weights[order] > 0.01]

    @cached_property
    def pins(self) -> Records:
        weights, areas = self._pin_weights[self.pinned], self.mould.probes.areas
        return _records(
            state.PIN,
            len(weights),
            probe=np.argsort(self._homes[2])[self.pinned],
            mass=self.masses.sum() * np.maximum(areas / areas.sum(), 0.1 / len(areas))[self.pinned],
            pace=np.where(weights < FULL_PIN, _HALF_PIN * weights / (1.001 - weights), 0),
        )

    def body(self, gravity: float) -> Records:
        jelly, lattice, field, matter = self.jelly, self.jelly.lattice, self.mould.cage.field, self.matter
        return _records(
            state.BODY,
            1,
            shape=field.distances.shape,
            fineness=field.fineness,
            aspect=field.aspect,
            cell=lattice.cell,
            length=lattice.length,
            can_fold=not lattice.is_compact or field.is_hollow or len(self.mould.pieces) > 2,
            density=matter.density,
            friction=jelly.mesh.friction,
            viscosity=matter.viscosity,
            settling=matter.settling,
            yields_at=jelly.settings.yields_at,
            keeps_volume=matter.poisson > 0.4,
            axis=jelly.axes[:, 2] @ lattice.matrix[:3, :3] / lattice.sizes,
            rate=jelly.swim.rate,
            parting=_PARTING * np.sqrt(max(gravity, 0.5) * lattice.length),
            may_sleep=gravity
            and not (len(self.pins) or self.mould.tentacles or jelly.swim.pulse or jelly.settings.memory),
            unrest=ROUSED,
            is_sunk=1,
        )

    def lookouts(self, up: Floats) -> Floats:
        """Above each piece's middle, so that one that is half in the floor comes out on top."""
        pieces = np.split(self.rest, self.mould.pieces[1:-1])
        return np.array([each.mean(axis=0) + 0.27 * np.ptp(each @ up) * up for each in pieces])
