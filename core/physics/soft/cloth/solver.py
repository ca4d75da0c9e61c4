"""What cloth and ropes add to each frame and interval of a soft simulation.

A fabric is a cloth, a rope or a net. An interval has one collision search. In it, each island of bodies takes
its own number of substeps, in runs between which the fabrics' forces and their contacts with each other are
renewed.
"""

from collections.abc import Mapping
from math import ceil

import numpy as np
from scipy.spatial import KDTree

from ....runtime.arrays import Floats, Integers, Records
from ...air import NATURAL_GUSTINESS, Air
from ...collision.broadphase import MAX_NEARBY, SceneColliders
from .. import stepping
from ..cage import connected_components
from ..proxies import ProxyArrays
from ..sleeping import MAX_ACTIVITY
from ..state import Contact, SoftArrays
from . import collide_elements, collide_fabrics, collide_proxies, forces, scheduling
from .model import ClothModel
from .state import OWNS_EDGE, ClothArrays, Element, Fabric, Hinge, Leaf, Pair

# The most work in a simulated second, counted in edges. Beyond it, cloth and ropes stretch more.
BAKE_BUDGET, LIVE_BUDGET = 4e8, 8e6
_CELL_WORK = 8
_PAIRS_PER_ELEMENT = 60
_MIN_PAIRS, _MAX_PAIRS = 4000, 2_000_000  # of one fabric
_MAX_RUN = 1 / 85  # s
_MAX_RUN_TRAVEL = 0.4  # edges
_WIND_PERIOD = 1 / 50  # s between samples of the air
_INITIAL_CONTACT_CAPACITY = 1024
_ROUNDING = 1e-6


class ClothSolver:
    """The fabrics among the bodies of a simulation, which are in `arrays` with the jellies."""

    def __init__(
        self, arrays: SoftArrays, models: Mapping[int, ClothModel], fps: float, gravity: Floats
    ) -> None:
        """`models` are the fabrics, by their indices among the bodies."""
        self.budget = BAKE_BUDGET
        self._arrays, self._models, self._fps = arrays, models, fps
        self._gravity = tuple(map(float, gravity))
        self.cloth = _packed(arrays, models)
        bodies = arrays.bodies
        self._nodes = np.concatenate([np.arange(*bodies["nodes"][index]) for index in models]).astype(int)
        self._owners = np.searchsorted(bodies["nodes"][:, 1], np.arange(len(arrays.positions)), "right")
        self._probes = np.zeros(len(arrays.nodes), int)  # of each node of a fabric
        self._probes[arrays.probes["nodes"][:, 0]] = np.arange(len(arrays.probes))
        self._is_pinned = arrays.probes["is_pinned"][self._probes] > 0

        self._islands = np.zeros(len(bodies) + 1, scheduling.Island.dtype)
        self._islands["fabric"] = -1
        self._islands["fabric"][list(models)] = range(len(models))
        self._islands["mass"][:-1] = np.add.reduceat(arrays.nodes["mass"], bodies["nodes"][:, 0].astype(int))
        counts = {name: np.diff(bodies[name])[:, 0] for name in ("nodes", "edges", "cells")}
        self._islands["work"][:-1] = counts["nodes"] + counts["edges"] + _CELL_WORK * counts["cells"]
        self._counts = np.zeros(len(bodies) + 1, int)
        fabrics = self.cloth.fabrics
        self._spacings = bodies["cell_size"][fabrics["body"]]
        stable = np.sqrt(forces.BENDING_STABILITY / (fabrics["squared_bending_frequency"] + 1e-30))
        self._max_runs = np.minimum(stable, _MAX_RUN)

        self._contacts = np.zeros(_INITIAL_CONTACT_CAPACITY, Contact.dtype)
        self._near = np.empty(MAX_NEARBY, np.int64), np.empty((MAX_NEARBY, 6))
        self._no_rigid = ProxyArrays.none()
        self._next_wind_time = 0.0
        self._has_started = self._has_buried = False

    def begin_frame(self, simulated_frames: int) -> None:
        """Give the fixed nodes the velocities that take them to their animation at the next frame."""
        arrays = self._arrays
        for index, model in self._models.items():
            mesh, frame = model.jelly.mesh, model.jelly.start + simulated_frames
            if simulated_frames and frame > max(len(mesh.vertices), len(mesh.matrices)):
                continue
            nodes = arrays.bodies["nodes"][index, 0] + np.flatnonzero(model.is_fixed)
            paths = model.targets(frame + 1, model.is_fixed) - arrays.positions[nodes]
            is_moving = np.abs(paths).max(initial=0) > _ROUNDING * model.spacing
            arrays.velocities[nodes] = paths * self._fps * is_moving
            if is_moving or not np.array_equal(model.pin_targets(frame), model.pin_targets(frame + 1)):
                arrays.bodies["state"]["is_asleep"][index] = 0
                arrays.bodies["state"]["activity"][index] = MAX_ACTIVITY
        if self._has_buried:
            self._free_buried()
        self._make_room_for_pairs()

    def _make_room_for_pairs(self) -> None:
        """Double the room of each fabric whose list of pairs is full, as that of a tight heap can be."""
        fabrics = self.cloth.fabrics
        rooms = fabrics["pairs"][:, 1] - fabrics["pairs"][:, 0]
        is_full = (fabrics["pair_count"] == rooms) & (rooms < _MAX_PAIRS)
        if is_full.any():
            rooms[is_full] *= 2
            fabrics["pairs"] = np.column_stack([np.cumsum(rooms) - rooms, np.cumsum(rooms)])
            fabrics["pair_count"], fabrics["is_stale"] = 0, 1
            self.cloth = self.cloth._replace(pairs=np.zeros(rooms.sum(), Pair.dtype))

    def update_flows(self, air: Air, time: float, is_wet: bool, duration: float) -> None:
        """Sample the air for an interval. If `is_wet`, the water has just set the nodes' accelerations."""
        if not air.is_still and time >= self._next_wind_time:
            self._next_wind_time = time + _WIND_PERIOD
            points = self._arrays.positions[self._nodes]
            self.cloth.winds[self._nodes] = air.velocities(points, time * self._fps, NATURAL_GUSTINESS)
        forces.update_flows(self._arrays, self.cloth, self._gravity, is_wet, duration)  # type: ignore[arg-type]

    def find_contacts(
        self,
        colliders: SceneColliders,
        rigid: ProxyArrays,
        hands: Records,
        frame_fraction: float,
        duration: float,
        triangles: Floats,
        contacts: Records,
        count: int,
    ) -> int:
        """Write the contacts of edges and faces after the `count` in use, and return the new count."""
        arrays, cloth = self._arrays, self.cloth
        scene = colliders.static, colliders.moving, colliders.surfaces
        times = frame_fraction, 1 / self._fps, duration
        count = collide_elements.find_scene_contacts(
            arrays, cloth, *scene, *times, triangles, *self._near, contacts, count
        )
        if len(rigid.proxies) or len(hands):
            count = collide_proxies.find_rigid_contacts(
                arrays, cloth, rigid, hands, duration, contacts, count
            )
        return count

    def resolve_start(self) -> bool:
        """After the first search, deal with nodes that start inside something. Return whether any do.

        They are those that blocked edges cut off from the largest part of their piece. Next to a pin they
        are buried, and ignore colliders until they are out. Others are pushed out towards the rest.
        """
        if self._has_started:
            return False
        self._has_started = True
        arrays = self._arrays
        starts, ends, is_blocked = self._edges()
        if not is_blocked.any():
            return False
        count = len(arrays.nodes)
        pieces = connected_components(starts, ends, count)
        parts = connected_components(starts[~is_blocked], ends[~is_blocked], count)
        sizes = np.bincount(parts)[parts]
        largest = np.zeros(count, int)
        np.maximum.at(largest, pieces, sizes)
        is_inside = sizes < largest[pieces]
        is_within = is_inside[starts] & is_inside[ends]
        parts = connected_components(starts[is_within], ends[is_within], count)
        is_buried = is_inside & np.isin(parts, parts[self._is_pinned])
        self.cloth.is_buried[:] = is_buried
        self._has_buried = True
        arrays.probes["is_pinned"][self._probes[is_buried]] = 1
        outside = self._nodes[~is_inside[self._nodes]]
        sunk = np.flatnonzero(is_inside & ~is_buried)
        nearest = outside[KDTree(arrays.positions[outside]).query(arrays.positions[sunk])[1]]
        arrays.probes["safe_position"][self._probes[sunk]] = arrays.positions[nearest]
        return True

    def _edges(self) -> tuple[Integers, Integers, Integers]:
        """Return the two nodes of every edge, and whether the last search found it blocked."""
        elements = self.cloth.elements
        rows, corners = np.nonzero(elements["owns"][:, None] & (OWNS_EDGE << np.arange(3)))
        nodes = elements["nodes"].astype(np.int32)
        return (
            nodes[rows, corners],
            nodes[rows, (corners + 1) % 3],
            (elements["blocked"][rows] >> corners) & 1 > 0,
        )

    def _free_buried(self) -> None:
        """Let each buried node collide again that a clear edge joins to one that does."""
        starts, ends, is_blocked = self._edges()
        is_buried = self.cloth.is_buried
        is_clear = ~is_blocked & (is_buried[starts] != is_buried[ends])
        freed = np.append(starts[is_clear], ends[is_clear])
        is_buried[freed] = 0
        self._has_buried = bool(is_buried[~self._is_pinned].any())
        self._arrays.probes["is_pinned"][self._probes[freed]] = self._is_pinned[freed]

    def run_substeps(
        self,
        rigid: ProxyArrays,
        contacts: Records,
        pins: Records,
        scratch: Floats,
        duration: float,
        substeps: int,
    ) -> None:
        """Advance all the bodies through an interval, in which the jellies need this many substeps."""
        arrays, cloth, counts = self._arrays, self.cloth, self._counts
        scheduling.schedule(
            arrays,
            cloth.fabrics,
            rigid,
            self._islands,
            self._owners,
            contacts,
            pins,
            duration,
            substeps,
            self.budget,
            counts,
        )
        bodies = cloth.fabrics["body"]
        speeds = arrays.bodies["state"]["top_speed"][bodies]
        is_colliding = (cloth.fabrics["collides_with_self"] | cloth.fabrics["neighbours"]) > 0
        max_runs = np.minimum(
            self._max_runs, _MAX_RUN_TRAVEL * self._spacings / (speeds * is_colliding + 1e-30)
        )
        distinct = set(counts[: len(counts) - (not len(rigid.proxies))].tolist()) - {0}
        if len(distinct) > 1:
            contact_counts = counts[self._owners[contacts["nodes"][:, 0]]]
        pin_counts = counts[self._owners[arrays.probes["nodes"][pins["probe"], 0]]]
        for count in sorted(distinct):
            own_rigid = rigid if count == counts[-1] else self._no_rigid
            own_contacts = contacts[contact_counts == count] if len(distinct) > 1 else contacts
            own_pins = pins[pin_counts == count]
            own_runs = max_runs[counts[bodies] == count]
            is_any_colliding = is_colliding[counts[bodies] == count].any()
            dt = duration / count
            runs = ceil(count / max(int(own_runs.min(initial=duration) / dt + _ROUNDING), 1))
            for run in range(runs):
                first, last = count * run // runs, count * (run + 1) // runs
                between = self._contacts[:0]
                if len(own_runs):
                    forces.update_forces(arrays, cloth, count, dt, (last - first) * dt)
                if is_any_colliding:
                    between = self._contacts_between_fabrics(count, (last - first) * dt)
                stepping.run_substeps(
                    arrays, own_rigid, between, own_contacts, own_pins, scratch, dt, first, last, count
                )

    def _contacts_between_fabrics(self, substeps: int, duration: float) -> Records:
        """Return the contacts for one run, among the fabrics that take this many substeps."""
        arrays, cloth = self._arrays, self.cloth
        count = collide_fabrics.find_contacts(arrays, cloth, substeps, duration, self._contacts)
        if count >= len(self._contacts):
            self._contacts = np.zeros(2 * count, Contact.dtype)
            return self._contacts_between_fabrics(substeps, duration)
        return self._contacts[:count]


def _packed(arrays: SoftArrays, models: Mapping[int, ClothModel]) -> ClothArrays:
    """Return the arrays of all the fabrics, with their indices offset to match the solver's."""
    fabrics: Records = np.concatenate([model.fabric() for model in models.values()], dtype=Fabric.dtype)
    fabrics["body"] = list(models)
    fabrics["pairs"][:, 1] = np.clip(_PAIRS_PER_ELEMENT * fabrics["elements"][:, 1], _MIN_PAIRS, _MAX_PAIRS)
    for name in ("elements", "hinges", "boxes", "pairs"):
        fabrics[name][1:] += np.cumsum(fabrics[name][:-1, 1:], axis=0, dtype=np.uint32)
    elements: Records = np.concatenate([model.elements() for model in models.values()], dtype=Element.dtype)
    hinges: Records = np.concatenate([model.hinges for model in models.values()], dtype=Hinge.dtype)
    first_nodes = arrays.bodies["nodes"][fabrics["body"], :1]
    for name, records in ("elements", elements), ("hinges", hinges):
        records["nodes"] += first_nodes.repeat(np.diff(fabrics[name])[:, 0], axis=0)
    shape = len(arrays.nodes), 3
    rest = np.zeros(shape)
    for index, model in models.items():
        rest[slice(*arrays.bodies["nodes"][index])] = model.rest
    return ClothArrays(
        fabrics,
        elements,
        hinges,
        pairs=np.zeros(fabrics["pairs"][-1, 1], Pair.dtype),
        element_boxes=np.zeros((len(elements), 6)),
        boxes=np.zeros((fabrics["boxes"][-1, 1], 6)),
        leaves=np.concatenate([model.leaves for model in models.values()], dtype=Leaf.dtype),
        rest=rest,
        is_buried=np.zeros(shape[0], np.int32),
        winds=np.zeros(shape),
        flows=np.zeros(shape),
        weights=np.zeros(shape),
        ahead=np.zeros(shape),
        paths=np.zeros((2, *shape)),
    )
