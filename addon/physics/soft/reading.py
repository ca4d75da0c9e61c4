"""Reading soft bodies, their colliders and the water, by playing the scene once. It is left as it was.

A target is a mesh object that is to be baked. It is either a jelly, which is simulated, or a wobble, which
only trails its own animation. Its paint is its weights in vertex groups such as Pin, and its track holds its
vertices and world matrices at each frame. A family is several targets that move as one body.

A part notes how a target was read. A `ColliderSampler` reads the obstacles at each frame, and knows which
objects move or deform. `changes` logs each edit, and rolls all of them back unless it is committed.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....core.physics.collision.collider import StaticCollider
from ....core.physics.rigid.actor import Environment
from ....core.physics.skeleton.settings import PREFIX, BulkSettings
from ....core.physics.soft.body import SoftBody, Water, Wobbler
from ....core.physics.soft.settings import (
    BODY_SETTINGS,
    SOFT_PREFIX,
    JellySettings,
    SwimSettings,
    WobbleSettings,
    group_name,
)
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError, about
from ...runtime.transaction import Transaction
from ...scene import attributes, records
from ...scene.animated_colliders import ColliderSampler, SurfaceTrack, restoring_frame
from ..skeleton import attachments, rigs
from . import animation, modifiers, originals, paint, subdivision, waters

_MAX_BODIES = 5000
_MAX_POSITIONS = 40_000_000  # vertices times frames, of one mesh that changes shape
_PROPERTY_NAMES = [SOFT_PREFIX + name for settings in BODY_SETTINGS for name in settings.declared()]


def selected_meshes(context: Any) -> list[Any]:
    """Return the selected meshes, and those whose bake's armature is selected, sorted by name."""
    selected = list(context.view_layer.objects.selected)
    selected += [child for rig in selected if records.is_a(rig, originals.RIG_KIND) for child in rig.children]
    return sorted({target for target in selected if target.type == "MESH"}, key=lambda target: target.name)


def is_marked(target: Any) -> bool:
    """Return whether an object is a mesh that has a soft bake, or has had a soft-body setting changed."""
    if originals.is_baked(target):
        return True
    return target.type == "MESH" and any(map(target.is_property_set, _PROPERTY_NAMES))


@dataclass
class Part:
    """How one target was read, so that the same mesh can be made again when its bake is written."""

    uid: int  # the object's session_uid
    name: str
    is_wobble: bool
    is_applied: bool  # Its modifiers and shape keys are applied in the baked mesh.
    vertices: int = 0  # their number before any cuts
    cuts: list[subdivision.Plane] = field(default_factory=list)  # the planes that subdivide it

    @property
    def returns_to_rest(self) -> bool:
        """Whether the bake is added to animation that goes on playing, and so must vanish when it ends."""
        return self.is_wobble and not self.is_applied


@dataclass
class SampledSoftScene:
    """The inputs of a soft bake. `parts` and `bodies` are both in the order of the targets."""

    parts: list[Part]
    bodies: list[SoftBody | Wobbler]
    environment: Environment
    waters: list[Water]
    notes: list[str]  # warnings for the user


def gather(
    context: Any, targets: Sequence[Any], frames: range, subdivide: bool, hold_at_end: bool = False
) -> SampledSoftScene:
    """Return what a bake of these frames needs, as if the targets had no bake yet.

    With `subdivide`, coarse jellies get more vertices. With `hold_at_end`, the motion of unpinned jellies'
    objects after these frames is read too, so that the bake can cancel it.
    """
    scene = context.scene
    _refuse_unusable(targets)
    with restoring_frame(scene), Transaction() as changes:  # It is never committed.
        originals.undo_bakes(changes, targets)
        parts = [_prepare(changes, target) for target in targets]
        jellies = [target for target, part in zip(targets, parts, strict=True) if not part.is_wobble]
        families = _families(targets)
        body_count = len({families.get(jelly, jelly) for jelly in jellies})
        colliders, notes = _colliders(context, jellies, targets)
        sampler = ColliderSampler.of(context, colliders, frames)
        _refuse_instances(
            context, [target for target, part in zip(targets, parts, strict=True) if part.is_applied]
        )

        tracks: list[SurfaceTrack] = []
        paints: dict[Any, dict[str, Floats]] = {}
        for target in targets:
            track, paints[target] = _start_track(context, target, sampler, len(frames))
            tracks.append(track)
        animated = [track for track in tracks if track.target.session_uid in sampler.moving]
        water_objects = waters.in_scene(context) if jellies else []
        sampled_waters = _play(context, frames, sampler, tracks, animated, water_objects)
        unpinned = {track.target for track in animated if not np.any(paints[track.target].get("Pin", 0))}
        held = unpinned.intersection(jellies) if hold_at_end else set()
        # These two read the frames after the bake, and the one before it.
        later_matrices = animation.matrices_from(scene, held, frames.stop)
        earlier = animation.positions_before(context, animated, frames.start)
        scene.frame_set(frames.start)

        bodies: list[SoftBody | Wobbler] = []
        for target, part, track in zip(targets, parts, tracks, strict=True):
            part.vertices = len(track.first.vertices)
            body: SoftBody | Wobbler
            with about(part.name):
                if part.is_wobble:
                    body = _wobbler(context, part, track, paints[target], frames)
                else:
                    body = _jelly(track, paints[target], body_count)
                    if target in later_matrices:
                        body.later_matrices = later_matrices[target]
                    if subdivide and target not in families:
                        _plan_cuts(context, target, part, body)
            body.earlier = earlier.get(target)
            body.family = families.get(target, "")
            bodies.append(body)

    environment = sampler.environment(scene, frames.start)
    is_any_unpinned = any(isinstance(body, SoftBody) and not body.weights_of("Pin").any() for body in bodies)
    will_fall = is_any_unpinned and any(environment.gravity) and not sampled_waters
    return SampledSoftScene(parts, bodies, environment, sampled_waters, notes + sampler.notes(will_fall))


def _refuse_unusable(targets: Sequence[Any]) -> None:
    """Raise an error if there are too many targets, or one is linked from another file."""
    if len(targets) > _MAX_BODIES:
        raise RidgeliftError(
            f"a bake can have {_MAX_BODIES:,} soft bodies, and {len(targets):,} are selected"
        )
    for target in targets:
        if target.library or target.override_library:
            raise RidgeliftError(f"{target.name} is linked from another file: make it local first")


def _refuse_instances(context: Any, targets: Sequence[Any]) -> None:
    """Raise an error if a target's modifiers make instances, which applying them would lose."""
    uids = {target.session_uid for target in targets if modifiers.shaping(target)}
    if not uids:
        return
    for instance in context.evaluated_depsgraph_get().object_instances:
        is_from_modifier = instance.is_instance and not instance.particle_system
        if is_from_modifier and instance.parent.original.session_uid in uids:
            raise RidgeliftError(
                f"{instance.parent.name}: its modifiers make instances, which need Realize Instances"
            )


def _prepare(changes: Transaction, target: Any) -> Part:
    """Return a target's part, and switch off the smoothing modifiers of a wobble that keeps its own."""
    is_wobble = target.ridgelift_soft_kind == "WOBBLE"
    is_applied = bool(modifiers.shaping(target) or target.data.shape_keys)
    if is_wobble and modifiers.can_wobble_in_place(target):
        is_applied = False
        for modifier in modifiers.finishing(target):
            changes.set(modifier, show_viewport=False)
    return Part(target.session_uid, target.name, is_wobble, is_applied)


def _families(targets: Sequence[Any]) -> dict[Any, str]:
    """Return a family name for each target that shares an armature with another, or is parented to one.

    The name is that of the armature, or else of the topmost target.
    """
    target_set = set(targets)
    names = {}
    for target in targets:
        topmost = ancestor = target
        while ancestor := ancestor.parent:
            if ancestor in target_set:
                topmost = ancestor
        names[target] = (rigs.deformer_of(topmost) or topmost).name
    sizes = Counter(names.values())
    return {target: name for target, name in names.items() if sizes[name] > 1}


def _colliders(context: Any, jellies: list[Any], targets: Sequence[Any]) -> tuple[list[Any], list[str]]:
    """Return the objects that the jellies may collide with, and a warning about meshes left behind.

    What a jelly carries is left out. So are the other meshes of an unpinned jelly's armature, on which it
    would catch as it falls off.
    """
    if not jellies:
        return [], []
    unpinned = (jelly for jelly in jellies if group_name("Pin") not in jelly.vertex_groups)
    armatures = set(filter(None, map(rigs.deformer_of, unpinned)))
    colliders = []
    left_behind = []
    for other in attachments.apart_from(context, jellies):
        if not (armatures and other.type == "MESH" and rigs.deformer_of(other) in armatures):
            colliders.append(other)
        elif other.visible_get() and other not in targets:
            left_behind.append(other.name)
    notes = [f"select {', '.join(left_behind)} too, or the jelly leaves them behind"] if left_behind else []
    return colliders, notes


@contextmanager
def _evaluated_mesh(context: Any, target: Any) -> Iterator[Any]:
    """Yield a temporary mesh with a target's modifiers and shape keys applied, and its vertex groups kept."""
    depsgraph = context.evaluated_depsgraph_get()
    evaluated = target.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh(preserve_all_data_layers=bool(target.vertex_groups), depsgraph=depsgraph)
    finally:
        evaluated.to_mesh_clear()


def _start_track(
    context: Any, target: Any, sampler: ColliderSampler, frame_count: int
) -> tuple[SurfaceTrack, dict[str, Floats]]:
    """Return a track for a target, with no frames sampled yet, and its paint.

    Only wobbles and pinned jellies follow an animated shape, so only theirs is sampled at each frame.
    """
    with _evaluated_mesh(context, target) as mesh:
        if not len(mesh.vertices):
            raise RidgeliftError(f"{target.name}: it has no vertices")
        vertices = attributes.read(mesh, "position")
        weights = paint.read(target, mesh)
        faces = attributes.triangles(mesh)
    follows_shape = "Pin" in weights or target.ridgelift_soft_kind == "WOBBLE"
    deforms = follows_shape and target.session_uid in sampler.deforming
    if deforms and len(vertices) * frame_count > _MAX_POSITIONS:
        max_frames = _MAX_POSITIONS // len(vertices)
        raise RidgeliftError(
            f"{target.name}: its {len(vertices):,} vertices can be followed for {max_frames:,} frames"
        )
    first = StaticCollider(vertices, faces, np.empty((0, 4, 4)), target.name, target.ridgelift_friction)
    shapes = [] if deforms else [vertices]
    return SurfaceTrack(target, first, faces, deforms, is_plain=True, vertices=shapes), weights


def _play(
    context: Any,
    frames: range,
    sampler: ColliderSampler,
    tracks: Sequence[SurfaceTrack],
    animated: Sequence[SurfaceTrack],
    water_objects: Sequence[Any],
) -> list[Water]:
    """Sample the colliders, the tracks and the water from the first frame, and return the water.

    The tracks that are not among `animated` are sampled only once, and so is a scene where nothing changes.
    The samples are appended to `sampler` and to the tracks.
    """
    scene = context.scene
    is_water_animated = any(water.animation_data or water.parent for water in water_objects)
    is_changing = animated or sampler.tracked or is_water_animated
    water_samples: list[list[Any]] = [[] for _ in water_objects]
    for frame in frames if is_changing else frames[:1]:
        is_first = frame == frames.start
        if not is_first:
            scene.frame_set(frame)
        sampler.sample(context)
        for track in tracks if is_first else animated:
            track.sample(context)
        for water, samples in zip(water_objects, water_samples, strict=True):
            samples.append(waters.sample(scene, water))
    return [Water(*zip(*samples, strict=True)) for samples in water_samples]


def _wobbler(
    context: Any, part: Part, track: SurfaceTrack, weights: dict[str, Floats], frames: range
) -> Wobbler:
    """Return a wobble's mesh and settings.

    If it keeps a deforming modifier, the frames are played again to measure that modifier's Jacobians.
    """
    if track.has_changed_vertex_count:
        raise RidgeliftError("it gains or loses vertices, so no spring can follow them")
    settings = WobbleSettings.taken_from(track.target, SOFT_PREFIX)
    wobbler = Wobbler(track.as_collider(), weights, settings=settings, is_applied=part.is_applied)
    if not part.is_applied and modifiers.has_deformer(track.target):
        wobbler.jacobians = animation.modifier_jacobians(context, track, frames)
    return wobbler


def _jelly(track: SurfaceTrack, weights: dict[str, Floats], body_count: int) -> SoftBody:
    """Return a jelly's mesh and settings. `body_count` is how many are simulated together."""
    return SoftBody(
        track.as_collider(),
        weights,
        settings=JellySettings.taken_from(track.target, SOFT_PREFIX),
        swim=SwimSettings.taken_from(track.target, SOFT_PREFIX),
        bulk=BulkSettings.taken_from(track.target, PREFIX),
        body_count=body_count,
    )


def _plan_cuts(context: Any, target: Any, part: Part, body: SoftBody) -> None:
    """If a jelly is too coarse to bend, give `part` the planes to cut it by, and `body` the new vertices."""
    with _evaluated_mesh(context, target) as mesh:
        part.cuts = subdivision.planes_for(body, mesh)
        if part.cuts:
            body.added_vertices = subdivision.vertices_added_by(mesh, part.cuts)
    if len(body.added_vertices) and "Pin" in body.paint:
        body.added_interpolation = subdivision.triangles_under(
            body.added_vertices, body.mesh.vertices[0], body.mesh.faces
        )
