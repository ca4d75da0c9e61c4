"""Playing the scene through once, to gather all that soft bodies need. The scene is left as it was."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.physics.collision.collider import StaticCollider
from ....core.physics.rigid.actor import Environment
from ....core.physics.skeleton.settings import LONGEST_BAKE, PREFIX, BulkSettings
from ....core.physics.soft.body import SoftBody, Water, Wobbler
from ....core.physics.soft.settings import (
    OF_A_BODY,
    SOFT,
    JellySettings,
    SwimSettings,
    WobbleSettings,
    group_name,
)
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError, about
from ...runtime.transaction import Transaction
from ...scene import attributes, coordinates, records
from ...scene.animated_colliders import ColliderSampler, Tracked, keeping_frame
from ..skeleton import attachments, rigs
from . import meshes, originals, paint, waters

MOST_BODIES = 5000
_MOST_PLACES = 40_000_000  # of the vertices of one mesh that changes shape, over all frames
_NAMES = [SOFT + name for group in OF_A_BODY for name in group.declared()]


def chosen(context: Any) -> list[Any]:
    """Selecting a bake's bones is as good as selecting its mesh."""
    selected = list(context.view_layer.objects.selected)
    selected += [
        child for each in selected if records.is_a(each, originals.RIG_KIND) for child in each.children
    ]
    return sorted({each for each in selected if each.type == "MESH"}, key=lambda each: each.name)


def is_marked(target: Any) -> bool:
    """It has been baked, or one of its soft-body settings has been set."""
    return originals.is_baked(target) or (target.type == "MESH" and any(map(target.is_property_set, _NAMES)))


@dataclass
class Part:
    """What the writing of one body's clip needs to know."""

    uid: int
    name: str
    is_wobble: bool
    is_applied: bool
    vertices: int = 0  # before any cuts
    cuts: list[meshes.Plane] = field(default_factory=list)

    @property
    def fades(self) -> bool:
        """Whether its own animation goes on under the clip, which must then end with the bake."""
        return self.is_wobble and not self.is_applied


@dataclass
class SampledSoftScene:
    parts: list[Part]
    bodies: list[SoftBody | Wobbler]
    environment: Environment
    waters: list[Water]
    notes: list[str]


def gather(
    context: Any, targets: Sequence[Any], frames: range, subdivide: bool, holds: bool = False
) -> SampledSoftScene:
    """With `holds`, free jellies also learn how their objects move after these frames."""
    scene = context.scene
    _refuse_unusable(context, targets)
    with keeping_frame(scene), Transaction() as changes:
        originals.step_back(changes, targets)
        parts = [_part_of(changes, each) for each in targets]
        jellies = [target for target, part in zip(targets, parts, strict=True) if not part.is_wobble]
        families, (others, notes) = _families(targets), _colliders(context, jellies, targets)
        scenery, crowd = (
            ColliderSampler.of(context, others, frames),
            len({families.get(each, each) for each in jellies}),
        )
        _refuse_instances(
            context, [each for each, part in zip(targets, parts, strict=True) if part.is_applied]
        )
        tracks, paints = zip(*(_read(context, each, scenery, len(frames)) for each in targets), strict=True)
        animated = [each for each in tracks if each.target.session_uid in scenery.moving]
        pools = {each: list[Any]() for each in waters.in_scene(context) if jellies}
        is_changing = animated or scenery.tracked or any(each.animation_data or each.parent for each in pools)
        for frame in frames if is_changing else frames[:1]:
            if frame > frames.start:
                scene.frame_set(frame)
            scenery.sample(context)
            for track in animated if frame > frames.start else tracks:
                track.sample(context)
            for pool, series in pools.items():
                series.append(waters.sample(scene, pool))
        free = [
            track.target
            for track, weights in zip(tracks, paints, strict=True)
            if holds and track.target.session_uid in scenery.moving and not np.any(weights.get("Pin", 0))
        ]
        later = _later(scene, set(free).intersection(jellies), frames.stop)
        earlier = _earlier(context, animated, frames.start - 1)
        scene.frame_set(frames.start)

        bodies: list[SoftBody | Wobbler] = []
        for part, track, weights in zip(parts, tracks, paints, strict=True):
            with about(part.name):
                mesh, target, part.vertices = track.mover(), track.target, len(track.first.vertices)
                if part.is_wobble and track.is_unsteady:
                    raise RidgeliftError("it gains or loses vertices, so no spring can follow them")
                given = mesh, weights, earlier.get(target)
                if part.is_wobble:
                    settings = WobbleSettings.taken_from(target, SOFT)
                    bends = None if part.is_applied else _bends(context, target, track, frames)
                    bodies.append(Wobbler(*given, settings, part.is_applied, bends))
                else:
                    groups = JellySettings.taken_from(target, SOFT), SwimSettings.taken_from(target, SOFT)
                    jelly = SoftBody(*given, *groups, BulkSettings.taken_from(target, PREFIX), crowd)
                    jelly.later = later.get(target, jelly.later)
                    is_cut = subdivide and target not in families
                    bodies.append(_subdivided(context, target, part, jelly) if is_cut else jelly)
                bodies[-1].family = families.get(target, "")
    stage = scenery.environment(scene, frames.start)
    is_loose = any(isinstance(each, SoftBody) and not each.painted("Pin").any() for each in bodies)
    notes += scenery.notes(is_loose and any(stage.gravity) and not pools)
    return SampledSoftScene(
        parts, bodies, stage, [Water(*zip(*each, strict=True)) for each in pools.values()], notes
    )


def _families(targets: Sequence[Any]) -> dict[Any, str]:
    """For those that share an armature, or hang on another target: the name of what they all go with."""
    heads, chosen = {}, set(targets)
    for target in targets:
        head, above = target, target
        while above := above.parent:
            head = above if above in chosen else head
        heads[target] = (rigs.deformer_of(head) or head).name
    counts = Counter(heads.values())
    return {target: head for target, head in heads.items() if counts[head] > 1}


def _colliders(context: Any, jellies: list[Any], targets: Sequence[Any]) -> tuple[list[Any], list[str]]:
    """A jelly that falls off its armature would catch on the character's other meshes."""
    loose = (each for each in jellies if group_name("Pin") not in each.vertex_groups)
    armatures = set(filter(None, map(rigs.deformer_of, loose)))
    others = attachments.apart_from(context, jellies) if jellies else []
    left = [
        each for each in others if armatures and each.type == "MESH" and rigs.deformer_of(each) in armatures
    ]
    names = ", ".join(each.name for each in left if each.visible_get() and each not in targets)
    notes = [f"select {names} too, or the jelly leaves them behind"] * bool(names)
    return [each for each in others if each not in left], notes


def _refuse_unusable(context: Any, targets: Sequence[Any]) -> None:
    if len(targets) > MOST_BODIES:
        raise RidgeliftError(
            f"a bake can have {MOST_BODIES:,} soft bodies, and {len(targets):,} are selected"
        )
    for each in targets:
        if each.library or each.override_library:
            raise RidgeliftError(f"{each.name} is linked from another file: make it local first")


def _refuse_instances(context: Any, targets: Sequence[Any]) -> None:
    applied = {each.session_uid for each in targets if meshes.shaping(each)}
    for each in context.evaluated_depsgraph_get().object_instances if applied else ():
        if each.is_instance and not each.particle_system and each.parent.original.session_uid in applied:
            raise RidgeliftError(
                f"{each.parent.name}: its modifiers make instances, which need Realize Instances"
            )


def _part_of(changes: Transaction, target: Any) -> Part:
    is_wobble = target.ridgelift_soft_kind == "WOBBLE"
    is_applied = bool(meshes.shaping(target) or target.data.shape_keys)
    if is_wobble and meshes.can_wobble_in_place(target):
        is_applied = False
        for each in meshes.finishing(target):
            changes.set(each, show_viewport=False)
    return Part(target.session_uid, target.name, is_wobble, is_applied)


@contextmanager
def _evaluated(context: Any, target: Any) -> Iterator[Any]:
    graph = context.evaluated_depsgraph_get()
    source = target.evaluated_get(graph)
    try:
        yield source.to_mesh(preserve_all_data_layers=bool(target.vertex_groups), depsgraph=graph)
    finally:
        source.to_mesh_clear()


def _read(
    context: Any, target: Any, scenery: ColliderSampler, frames: int
) -> tuple[Tracked, dict[str, Floats]]:
    with _evaluated(context, target) as mesh:
        if not len(mesh.vertices):
            raise RidgeliftError(f"{target.name}: it has no vertices")
        vertices, weights = attributes.read(mesh, "position"), paint.read(target, mesh)
        faces = attributes.triangle_loops(mesh)
        faces = attributes.read(mesh, ".corner_vert")[faces] if len(faces) else faces
    is_followed = "Pin" in weights or target.ridgelift_soft_kind == "WOBBLE"
    deforms = is_followed and target.session_uid in scenery.deforming
    if deforms and len(vertices) * frames > _MOST_PLACES:
        most = _MOST_PLACES // len(vertices)
        raise RidgeliftError(
            f"{target.name}: its {len(vertices):,} vertices can be followed for {most:,} frames"
        )
    first = StaticCollider(vertices, faces, np.empty((0, 4, 4)), target.name, target.ridgelift_friction)
    return Tracked(target, first, faces, deforms, True, [] if deforms else [vertices]), weights


def _earlier(context: Any, tracks: list[Tracked], frame: int) -> dict[Any, Floats]:
    """Where each came from. One whose keys begin with the bake is taken to have been moving already."""
    found = {}
    if tracks:
        context.scene.frame_set(frame)
    for track in tracks:
        before = replace(track, vertices=track.vertices[:1], matrices=track.matrices[:1])
        before.sample(context)
        mesh, last = track.mover(), before.mover().positions_at(1)
        is_starting = np.array_equal(last, mesh.positions_at(0))
        found[track.target] = 2 * last - mesh.positions_at(1) if is_starting else last
    return found


def _later(scene: Any, targets: set[Any], first: int) -> dict[Any, Floats]:
    """Return each one's matrices from this frame to the scene's end, or to the last key that moves it."""
    if not targets:
        return {}
    last = max(scene.frame_end, *map(_last_key, targets))
    found: dict[Any, list[Floats]] = {each: [] for each in targets}
    for frame in range(first, min(last + 1, first + LONGEST_BAKE)):
        scene.frame_set(frame)
        for target, series in found.items():
            series.append(coordinates.in_metres(scene, target.matrix_world))
    return {target: np.reshape(series, (-1, 4, 4)) for target, series in found.items()}


def _last_key(target: Any) -> int:
    """Return the last frame that is keyed on an object or its parents."""
    action = target.animation_data and target.animation_data.action
    own = ceil(action.frame_range[1]) if action else 0
    return max(own, _last_key(target.parent)) if target.parent else own


def _subdivided(context: Any, target: Any, part: Part, jelly: SoftBody) -> SoftBody:
    with _evaluated(context, target) as mesh:
        part.cuts = meshes.cuts_of(jelly, mesh)
        if part.cuts:
            jelly.added = meshes.added_by(mesh, part.cuts)
    if len(jelly.added) and "Pin" in jelly.paint:
        jelly.added_between = meshes.triangles_under(jelly.added, jelly.mesh.vertices[0], jelly.mesh.faces)
    return jelly


def _bends(context: Any, target: Any, track: Tracked, frames: range) -> Floats | None:
    """Measured by playing it again with the mesh shifted along each axis."""
    if not any(each.type in meshes.BENDING for each in meshes.shaping(target)):
        return None
    shift, played = (
        0.01 * float(np.ptp(attributes.read(target.data, "position"))) + 1e-9,
        np.array(track.vertices),
    )
    bends = np.empty((*played.shape, 3), np.float32)
    for axis in range(3):
        with Transaction() as changes:
            changes.set(target, data=changes.track_new(target.data.copy()))
            target.data.transform(Matrix.Translation(shift * np.eye(3)[axis]), shape_keys=True)
            for row, frame in enumerate(frames[: len(played)]):
                context.scene.frame_set(frame)
                mesh = target.evaluated_get(context.evaluated_depsgraph_get()).data
                bends[row, :, axis] = (attributes.read(mesh, "position") - played[row]) / shift
    context.scene.frame_set(frames.start)
    return bends
