"""Building the arrays of the bone chains of some actors, and the paths of their targets and obstacles.

An actor is a ragdoll or a prop, and its motion is its links' world matrices, (frames, links, 4, 4).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....geometry.keyframes import without_flips
from ....geometry.rotation_arrays import to_quaternions
from ....geometry.transforms import decompose, norm, transform_points
from ....runtime.arrays import Floats, Integers, Records
from ...air import AIR_DENSITY
from ...collision.broadphase import MAX_NEARBY
from ...skeleton.chains import Chain
from ..actor import Actor
from ..convex_hulls import hull_of
from .state import ChainArrays, Obstacle, PlaneContact, Probe, Segment, Strand

_DRAG_COEFFICIENT = 1.1  # of a cylinder across the flow
_CANTILEVER = 7.0  # a tapering beam's squared frequency, times its mass and cubed length, over its rigidity
_MIN_RADIUS = 0.006  # of the chain's length, which bounds the number of probes
_PROBE_SPACING = 1.5  # radii
_MAX_RADIUS_RATIO = 1.5  # to the chain's mean, for a segment's mass. The solver needs masses that are alike.
_MIN_SEGMENT = 0.3  # of the mean length of the segments, for the same reason
_MIN_INERTIA_LENGTH = 0.25  # of the chain's length. Less rotary inertia would need shorter steps.
_SUBSTEPS_PER_SEGMENT = 0.5  # in an interval, for a chain of 1 m
_MIN_SUBSTEPS, _MAX_SUBSTEPS = 4, 48
_CONTACTS_PER_PROBE = 12


@dataclass
class PosedChain:
    """A chain of one actor, with its target: the world matrices of its bones if they did not swing."""

    actor: Actor
    actor_index: int
    chain: Chain
    targets: Floats  # (frames, bones, 4, 4)

    @cached_property
    def parents(self) -> Integers:
        """Each bone's parent within the chain, or -1 for the first."""
        links, parents = self.chain.links, self.actor.ragdoll.parents
        return np.array([-1, *(links.index(parents[link]) for link in links[1:])])

    @cached_property
    def rotations(self) -> Floats:
        """The rotation matrices of the targets."""
        return decompose(self.targets)[0]

    @cached_property
    def offsets(self) -> Floats:
        """The targets' heads in their parents' unscaled axes. The first is in the world."""
        heads = self.targets[..., :3, 3]
        offsets = np.einsum("fbji,fbj->fbi", self.rotations[:, self.parents], heads - heads[:, self.parents])
        offsets[:, 0] = heads[:, 0]
        return offsets

    @cached_property
    def ends(self) -> Floats:
        """The bones' far ends in metres, in their own unscaled axes."""
        return np.einsum("bji,bjk,bk->bi", self.rotations[0], self.targets[0, :, :3, :3], self.chain.ends)

    def path(self) -> Floats:
        """Return the targets as poses in their parents, (frames, bones, 7)."""
        local = self.rotations[:, self.parents].swapaxes(2, 3) @ self.rotations
        local[:, 0] = self.rotations[:, 0]
        return _poses(self.offsets, local)


def _poses(positions: Floats, rotations: Floats) -> Floats:
    return np.concatenate([positions, without_flips(to_quaternions(rotations))], axis=2)


def build(
    chains: Sequence[PosedChain], actors: Sequence[Actor], motions: Sequence[Floats], surfaces: Floats
) -> tuple[ChainArrays, Floats, Integers]:
    """Return the arrays, the paths of the targets and the obstacles, and the actor of each obstacle.

    The paths are (frames, paths, 7). `surfaces` are those of the scene's colliders.
    """
    obstacles, planes, obstacle_paths, owners = _obstacles(actors, motions)
    strands = np.zeros(len(chains), Strand.dtype)
    all_segments, all_probes, all_clearances = [], [], []
    segment_count = probe_count = 0
    for strand, posed in zip(strands, chains, strict=True):
        segments, probes = _discretize(posed, strand)
        first_own, end_own = np.searchsorted(owners, [posed.actor_index, posed.actor_index + 1])
        bearer = posed.actor.ragdoll.bearer_of(posed.chain)
        all_clearances.append(_clearances(posed, probes, bearer))
        segments["parent"][1:] += segment_count
        probes["segment"] += segment_count
        strand["first_segment"], strand["end_segment"] = segment_count, segment_count + len(segments)
        strand["first_probe"], strand["end_probe"] = probe_count, probe_count + len(probes)
        strand["first_own"], strand["end_own"] = first_own, end_own
        strand["bearer"] = first_own + bearer if posed.actor.ragdoll.has_flesh else -1
        strand["friction"] = posed.actor.surface.friction
        segment_count, probe_count = strand["end_segment"], strand["end_probe"]
        all_segments.append(segments)
        all_probes.append(probes)
    clearances = np.zeros((probe_count, max(table.shape[1] for table in all_clearances)))
    for strand, table in zip(strands, all_clearances, strict=True):
        clearances[strand["first_probe"] : strand["end_probe"], : table.shape[1]] = table
    arrays = ChainArrays(
        strands,
        np.concatenate(all_segments, dtype=Segment.dtype),
        np.concatenate(all_probes, dtype=Probe.dtype),
        obstacles,
        planes,
        clearances,
        surfaces,
        contacts=np.zeros(_CONTACTS_PER_PROBE * max(map(len, all_probes)), PlaneContact.dtype),
        near=np.empty((MAX_NEARBY, 8, 3)),  # Only what is used takes memory.
    )
    return arrays, np.concatenate([*(posed.path() for posed in chains), obstacle_paths], axis=1), owners


def _discretize(posed: PosedChain, strand: np.void) -> tuple[Records, Records]:
    """Return a chain's segments and probes, numbered from 0, and set its strand's length and substeps."""
    parents, settings = posed.parents, posed.chain.settings
    lengths = np.linalg.norm(posed.ends, axis=1)
    arcs, depths = np.zeros(len(parents)), np.ones(len(parents))  # of each head
    for bone, parent in enumerate(parents[1:], 1):
        arcs[bone], depths[bone] = arcs[parent] + norm(posed.offsets[0, bone]), depths[parent] + 1
    strand["length"] = length = (arcs + lengths).max()
    substeps = np.ceil(_SUBSTEPS_PER_SEGMENT * depths.max() / np.sqrt(length))
    strand["substeps"] = np.clip(substeps, _MIN_SUBSTEPS, _MAX_SUBSTEPS)
    scale = abs(float(decompose(posed.targets[0, 0])[1]))
    radii = np.maximum(scale * settings.chain_thickness * posed.chain.radii, _MIN_RADIUS * length)

    mass_radii = np.clip(radii, radii.mean() / _MAX_RADIUS_RATIO, radii.mean() * _MAX_RADIUS_RATIO)
    mass_lengths = np.maximum(lengths, _MIN_SEGMENT * lengths.mean())
    masses = settings.chain_density * np.pi * mass_radii**2 * mass_lengths
    carried = masses.copy()
    for bone in range(len(parents) - 1, 0, -1):
        carried[parents[bone]] += carried[bone]
    # A joint bends for half of each of its two bones, so the number of bones hardly changes the stiffness.
    spans = (mass_lengths + np.where(parents < 0, 0, mass_lengths[parents])) / 2
    segments = np.zeros(len(parents), Segment.dtype)
    segments["parent"] = parents
    segments["centre"] = posed.ends / 2
    segments["inverse_mass"] = 1 / masses
    segments["inverse_inertia"] = 12 / (masses * np.maximum(lengths, _MIN_INERTIA_LENGTH * length) ** 2)
    # Its rigidity falls as its load does, so that it sags in an even arc, in which every bone bends.
    segments["stiffness"] = carried**2 / carried[0] * length**3 / (_CANTILEVER * spans)
    segments["drag"] = AIR_DENSITY * _DRAG_COEFFICIENT * radii * lengths / masses

    counts = np.maximum(np.ceil(lengths / (_PROBE_SPACING * radii)), 2).astype(int)
    bones = np.repeat(np.arange(len(parents)), counts)
    fractions = np.concatenate([np.arange(1, count + 1) / count for count in counts])
    probes = np.zeros(len(bones), Probe.dtype)
    probes["segment"] = bones
    probes["arm"] = (fractions - 0.5)[:, None] * posed.ends[bones]
    probes["radius"] = radii[bones]
    probes["arc"] = arcs[bones] + fractions * lengths[bones]
    return segments, probes


def _clearances(posed: PosedChain, probes: Records, bearer: int) -> Floats:
    """Return how near each probe may come to each shape of its own actor, in metres.

    Shapes are rougher than skin, so a probe may stay as near as it was modelled. Only in the body that the
    chain hangs on, and in what is carried, may that be inside.
    """
    actor, ragdoll = posed.actor, posed.actor.ragdoll
    bones = probes["segment"]
    fractions = 0.5 + (probes["arm"] * posed.ends[bones]).sum(axis=1) / (posed.ends[bones] ** 2).sum(axis=1)
    rest = ragdoll.rest[np.array(posed.chain.links)[bones]]
    points = rest[:, :3, 3] + np.einsum(
        "pij,pj->pi", rest[:, :3, :3], fractions[:, None] * posed.chain.ends[bones]
    )
    to_bodies = np.linalg.inv(ragdoll.rest[ragdoll.body_links])
    columns = []
    for column, (index, shape) in enumerate(ragdoll.collision_shapes):
        local = transform_points(to_bodies[index], points)
        distances = shape.distances(local) * abs(actor.scales[index])
        may_be_inside = column == bearer or column >= len(ragdoll.bodies)
        columns.append(np.clip(distances, -np.inf if may_be_inside else 0, probes["radius"]))
    return np.column_stack(columns)


def _is_passed_through(actor: Actor, body: int) -> bool:
    """Return whether a body only stands in for a chain's bones, or for a root with no flesh."""
    ragdoll = actor.ragdoll
    return not ragdoll.has_flesh or any(ragdoll.bodies[body].link in chain.links for chain in ragdoll.chains)


def _obstacles(
    actors: Sequence[Actor], motions: Sequence[Floats]
) -> tuple[Records, Floats, Floats, Integers]:
    """Return an obstacle for each shape of the actors, the planes of hulls, their paths, and their actors."""
    counts = [len(actor.ragdoll.collision_shapes) for actor in actors]
    obstacles = np.zeros(sum(counts), Obstacle.dtype)
    records = iter(obstacles)
    planes, positions, rotations = np.zeros((0, 4)), [], []
    for actor, motion in zip(actors, motions, strict=True):
        matrices = motion[:, actor.ragdoll.body_links]
        body_rotations, _ = decompose(matrices)
        for body, unscaled in actor.ragdoll.collision_shapes:
            shape, obstacle = unscaled.scaled(actor.scales[body]), next(records)
            obstacle["half"], obstacle["radii"] = shape.half, shape.radii
            obstacle["bounding_radius"] = norm(shape.half) + max(shape.radii)
            obstacle["friction"] = actor.surface.friction
            obstacle["is_solid"] = not _is_passed_through(actor, body)
            obstacle["first_plane"] = len(planes)
            if shape.kind == "HULL":
                planes = np.vstack([planes, hull_of(shape).equations])
            obstacle["end_plane"] = len(planes)
            positions.append(matrices[:, body, :3, 3] + body_rotations[:, body] @ shape.centre)
            rotations.append(body_rotations[:, body] @ shape.axes)
    paths = _poses(np.stack(positions, axis=1), np.stack(rotations, axis=1))
    return obstacles, planes, paths, np.repeat(np.arange(len(actors)), counts)
