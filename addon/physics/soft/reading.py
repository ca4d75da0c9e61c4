"""Reading soft bodies and the water, while the reader of the world plays the scene.

A target is a mesh object that is to be baked. A jelly, a cloth or a rope is simulated, and a wobble only
trails its own animation. Its paint is its weights in vertex groups such as Pin, and its track holds its
vertices and world matrices at each frame. A family is several targets that move as one body. A curve, or a
site's flags, has a mesh object as its stand-in.

A part notes how a target was read. A `ColliderSampler` reads the obstacles at each frame, and knows which
objects move or deform. `changes` logs each edit, and rolls all of them back unless it is committed.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....core.physics.collision.collider import StaticCollider
from ....core.physics.skeleton.settings import PREFIX, BulkSettings
from ....core.physics.soft.body import Deformable, SoftBody, Water, Wobbler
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
from ...scene import attributes, objects, records
from ...scene.animated_colliders import ColliderSampler, SurfaceTrack
from ...site import derived
from ..skeleton import attachments, rigs
from . import (
    animation,
    cloth,
    modifiers,
    originals,
    paint,
    ropes,
    site_flags,
    site_nets,
    stand_ins,
    subdivision,
    waters,
)
from .remodelling import Cutting, Tubing
from .resuming import Past

_MAX_BODIES = 5000
_MAX_POSITIONS = 40_000_000  # vertices times frames, of one mesh that changes shape
_PROPERTY_NAMES = [SOFT_PREFIX + name for settings in BODY_SETTINGS for name in settings.declared()]


def selected_meshes(context: Any) -> list[Any]:
    """Return the selected meshes, and those whose bake's armature is selected, sorted by name."""
    selected = list(context.view_layer.objects.selected)
    selected += [child for rig in selected if records.is_a(rig, originals.RIG_KIND) for child in rig.children]
    return sorted({target for target in selected if target.type == "MESH"}, key=lambda target: target.name)


def selected_bodies(context: Any) -> list[Any]:
    """Return the selected objects that can be soft bodies, sorted by name.

    A stand-in takes the place of what it stands in for, and a ski hill's flags take the hill's. What a site
    is built from, or of, counts only if it is marked soft.
    """
    curves = [each for each in context.view_layer.objects.selected if each.type == "CURVE"]
    bodies = set()
    for target in (*selected_meshes(context), *curves):
        is_of_site = records.is_a(target, "hill", *derived.KINDS) or (
            target in curves and target.ridgelift.set_into
        )
        is_body = not is_of_site or is_marked(target) or site_flags.are_flags(target)
        bodies |= {target} if is_body else set(site_flags.of_hill(target))
    return sorted(set(map(stand_ins.holder_of, bodies)), key=lambda target: target.name)


def kind_of(target: Any) -> str:
    """Return which kind of soft body an object would be, such as "JELLY"."""
    if stand_ins.is_source(target):
        return "ROPE" if target.type == "CURVE" else "CLOTH"
    return str(target.ridgelift_soft_kind)


def is_marked(target: Any) -> bool:
    """Return whether a mesh or a curve has a soft bake, or has had a soft-body setting changed."""
    if originals.is_baked(target):
        return True
    return target.type in ("MESH", "CURVE") and any(map(target.is_property_set, _PROPERTY_NAMES))


@dataclass
class Part:
    """How one target was read, so that the same mesh can be made again when its bake is written."""

    uid: int  # the object's session_uid
    name: str
    is_wobble: bool
    is_applied: bool  # Its modifiers and shape keys are applied in the baked mesh.
    first_frame: int  # of its clip, at which its modifiers are applied
    vertices: int = 0  # their number before any cuts
    cuts: list[subdivision.Plane] = field(default_factory=list)  # the planes that subdivide a jelly
    remodelling: Tubing | Cutting | None = None  # what gives a cloth or a rope more vertices
    centre_line: range = range(0)  # the vertices of a modelled rope's clip that its mesh does not have
    tied_to: Sequence[int] = ()  # the session_uids of the characters and props that it is tied to
    net: site_nets.NetShape | None = None  # the mesh of a piste's net, which the simulation has made

    @property
    def returns_to_rest(self) -> bool:
        """Whether the bake is added to animation that goes on playing, and so must vanish when it ends."""
        return self.is_wobble and not self.is_applied


def targets_of(context: Any, parts: Sequence[Part]) -> list[Any]:
    """Return each part's object, or raise an error if one has gone."""
    by_uid = objects.by_uid(context.scene) if parts else {}
    for part in parts:
        if part.uid not in by_uid:
            raise RidgeliftError(f"{part.name} was deleted during the bake")
    return [by_uid[part.uid] for part in parts]


class SoftSampler:
    """Reads a bake's soft bodies and water. Call `begin`, then `sample` at each frame, and then `bodies`."""

    def __init__(
        self,
        context: Any,
        changes: Transaction,
        targets: Sequence[Any],
        first_frame: int,
        pasts: Mapping[Any, Past],
    ) -> None:
        """The targets must have no bakes. Their clips begin at `first_frame`.

        That is before the simulation's start if it carries on, and `pasts` then has what they played so far.
        """
        _refuse_unusable(targets)
        uids = [target.session_uid for target in targets]  # A new stand-in is made again for the writing.
        self.targets = targets = [stand_ins.prepared(context, changes, each, first_frame) for each in targets]
        self.parts = [_prepare(changes, *pair, first_frame) for pair in zip(targets, uids, strict=True)]
        self._first_frame = first_frame
        self.pasts = pasts
        self._simulated = [each for each, part in zip(targets, self.parts, strict=True) if not part.is_wobble]
        self._water_objects = waters.in_scene(context) if self._simulated else []
        self._water_samples: list[list[Any]] = [[] for _ in self._water_objects]
        self._tracks: list[SurfaceTrack] = []
        self._animated: list[SurfaceTrack] = []
        self._paints: dict[Any, dict[str, Floats]] = {}

    def obstacles(self, context: Any, rigid: Sequence[Any]) -> tuple[list[Any], list[str]]:
        """Return the objects that these and the `rigid` ones may collide with, and notes for the user.

        What any of them carries is left out. So are the other meshes of an unpinned jelly's armature, on
        which it would catch as it falls off.
        """
        if not (self._simulated or rigid):
            return [], []
        jellies = (body for body in self._simulated if kind_of(body) == "JELLY")
        unpinned = (body for body in jellies if group_name("Pin") not in body.vertex_groups)
        armatures = set(filter(None, map(rigs.deformer_of, unpinned)))
        colliders = []
        left_behind = []
        curves = map(stand_ins.settings_owner, self._simulated)
        for other in attachments.apart_from(context, [*rigid, *self._simulated, *curves]):
            if not (armatures and other.type == "MESH" and rigs.deformer_of(other) in armatures):
                colliders.append(other)
            elif other.visible_get() and other not in self.targets:
                left_behind.append(other.name)
        note = f"select {', '.join(left_behind)} too, or the jelly leaves them behind"
        return colliders, [note] if left_behind else []

    def begin(self, context: Any, colliders: ColliderSampler) -> None:
        """Read the meshes, and sample any frames of their clips that come before those of `colliders`."""
        if not self.targets:
            return
        self._start = colliders.frames.start
        self._frames = range(self._first_frame, colliders.frames.stop)
        if context.scene.frame_current != self._first_frame:
            context.scene.frame_set(self._first_frame)
        applied = [target for target, part in zip(self.targets, self.parts, strict=True) if part.is_applied]
        _refuse_instances(context, applied)
        for target in self.targets:
            track, self._paints[target] = _start_track(context, target, colliders, len(self._frames))
            self._tracks.append(track)
            if target.session_uid in colliders.moving:
                self._animated.append(track)
            else:
                track.sample(context)
        for frame in range(self._first_frame, self._start) if self._animated else ():
            context.scene.frame_set(frame)
            for track in self._animated:
                track.sample(context)

    @property
    def is_animated(self) -> bool:
        """Whether a body or a water may change from frame to frame."""
        return bool(self._animated) or any(
            water.animation_data or water.parent for water in self._water_objects
        )

    def sample(self, context: Any) -> None:
        """Record the animated bodies and the water at the current frame."""
        for track in self._animated:
            track.sample(context)
        for water, samples in zip(self._water_objects, self._water_samples, strict=True):
            samples.append(waters.sample(context.scene, water))

    def waters(self) -> list[Water]:
        return [Water(*zip(*samples, strict=True)) for samples in self._water_samples]

    def bodies(
        self, context: Any, subdivide: bool, holds_at_end: bool, indenter_radius: float
    ) -> list[Deformable | Wobbler]:
        """Return the simulation's input for each target, and leave the scene at the clips' first frame.

        With `subdivide`, coarse meshes get more vertices, and enough to show the dent of a rigid body whose
        radius in metres is `indenter_radius`. If it `holds_at_end`, the motion of unpinned bodies' objects
        after the last frame is read too, so that the bake can cancel it.
        """
        if not self.targets:
            return []
        families = _families([each for each in self.targets if kind_of(each) not in cloth.KINDS])
        body_count = len({families.get(body, body) for body in self._simulated})
        unpinned = {each for each in self._simulated if not np.any(self._paints[each].get("Pin", 0))}
        held = unpinned.intersection(track.target for track in self._animated) if holds_at_end else set()
        # These two read the frames after the bake, and the one before it.
        later_matrices = animation.matrices_from(context.scene, held, self._frames.stop)
        earlier = animation.positions_before(context, self._animated, self._first_frame)
        context.scene.frame_set(self._first_frame)

        start = self._start - self._first_frame
        bodies: list[Deformable | Wobbler] = []
        for target, part, track in zip(self.targets, self.parts, self._tracks, strict=True):
            part.vertices = len(track.first.vertices)
            body: Deformable | Wobbler
            with about(part.name):
                if part.is_wobble:
                    body = _wobbler(context, part, track, self._paints[target], self._frames)
                else:
                    if kind_of(target) in cloth.KINDS:
                        body = _cloth_or_rope(
                            context, part, track, self._paints[target], body_count, subdivide
                        )
                    else:
                        body = _jelly(track, self._paints[target], body_count, indenter_radius)
                        if subdivide and target not in families:
                            _plan_cuts(context, target, part, body)
                    body.later_matrices = later_matrices.get(target, body.later_matrices)
                    if target in self.pasts:
                        body.past = self.pasts[target].on_skin_of(body, part.centre_line)
                    elif start:  # It has no bake, and so has played its own animation.
                        body.past = body.animated_positions(start + 2, np.arange(len(body.skin_positions)))
            body.start = start
            body.earlier = earlier.get(target)
            if part.centre_line and target in earlier:
                body.earlier = ropes.with_centre_line(earlier[target], body.positions)
            body.family = families.get(target, "")
            bodies.append(body)
        return bodies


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


def _prepare(changes: Transaction, target: Any, uid: int, first_frame: int) -> Part:
    """Return a target's part, and switch off the modifiers that it is read without, such as smoothing."""
    is_wobble = target.ridgelift_soft_kind == "WOBBLE"
    is_applied = bool(modifiers.applied(target) or target.data.shape_keys)
    for modifier in modifiers.left_out(target):
        changes.set(modifier, show_viewport=False)
    if is_wobble and modifiers.can_wobble_in_place(target):
        is_applied = False
        for modifier in modifiers.finishing(target):
            changes.set(modifier, show_viewport=False)
    return Part(uid, stand_ins.settings_owner(target).name, is_wobble, is_applied, first_frame)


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
        weights = (cloth.paint_of if kind_of(target) in cloth.KINDS else paint.read)(target, mesh)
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


def _jelly(
    track: SurfaceTrack, weights: dict[str, Floats], body_count: int, indenter_radius: float
) -> SoftBody:
    """Return a jelly's mesh and settings. `body_count` is how many are simulated together."""
    return SoftBody(
        track.as_collider(),
        weights,
        settings=JellySettings.taken_from(track.target, SOFT_PREFIX),
        swim=SwimSettings.taken_from(track.target, SOFT_PREFIX),
        bulk=BulkSettings.taken_from(track.target, PREFIX),
        body_count=body_count,
        indenter_radius=indenter_radius,
    )


def _cloth_or_rope(
    context: Any,
    part: Part,
    track: SurfaceTrack,
    weights: dict[str, Floats],
    body_count: int,
    subdivide: bool,
) -> Deformable:
    """Return a cloth or a rope, and give `part` what is to be done to its mesh."""
    target = track.target
    body: Deformable
    with _evaluated_mesh(context, target) as mesh:
        inputs = target, mesh, track.as_collider(), weights, body_count, subdivide
        if kind_of(target) == "CLOTH":
            body, part.remodelling = cloth.read(*inputs)
        else:
            is_curve = stand_ins.settings_owner(target) != target
            body, part.remodelling, part.centre_line = ropes.read(*inputs, has_centre_line=is_curve)
    return body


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
