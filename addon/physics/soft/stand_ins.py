"""Mesh objects that hold the soft bake of something that cannot hold one: a curve, or a site's instances.

That something is the stand-in's *source*, and its parent. A stand-in exists only while it has a bake, and is
made anew from its source for each bake. `changes` logs each edit, and rolls all of them back unless it is
committed.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ....core.physics.skeleton.settings import PREFIX, BulkSettings
from ....core.physics.soft.settings import SOFT_PREFIX, SwimSettings
from ....core.runtime.errors import RidgeliftError
from ...runtime.transaction import Transaction
from ...scene import objects, records
from ...site import replaced_pieces
from ...site.materials import SNOW
from ...site.replaced_pieces import STAND_IN
from . import originals, rope_curves, site_flags, site_nets

_SHARED_PROPERTIES = [
    *(SOFT_PREFIX + name for name in SwimSettings.declared()),
    *(PREFIX + name for name in (*BulkSettings.declared(), "friction")),
]


def is_source(target: Any) -> bool:
    """Return whether an object needs a stand-in to be baked as a soft body."""
    return target.type == "CURVE" or site_flags.are_flags(target)


def source_of(target: Any) -> Any:
    """Return what an object stands in for, or None if it is no stand-in."""
    parent = target.parent if records.is_a(target, STAND_IN) else None
    return parent if parent and (parent.type == "CURVE" or records.is_a(parent, "hill part")) else None


def settings_owner(target: Any) -> Any:
    """Return the object whose soft-body settings count for this one: its curve, or else itself."""
    source = source_of(target)
    return source if source and source.type == "CURVE" else target


def holder_of(target: Any) -> Any:
    """Return a source's stand-in if it has one, and otherwise the object itself."""
    children = target.children if is_source(target) else ()
    return next(
        (child for child in children if records.is_a(child, STAND_IN) and child.users_collection), target
    )


def _add(changes: Transaction, source: Any, kind: str, suffix: str) -> Any:
    """Return a new stand-in with an empty mesh, which is a soft body of this kind."""
    mesh = changes.track_new(bpy.data.meshes.new(""))
    name = f"{source.name} {suffix}"
    stand_in: Any = changes.track_new(objects.add_child(source, name, mesh), name)
    changes.remove_if_unused(mesh)
    records.write(stand_in, STAND_IN)
    stand_in.ridgelift_soft_kind = kind
    if source.type == "CURVE":  # With Path Animation on, its child would be moved along it.
        stand_in.constraints.new("COPY_TRANSFORMS").target = source
    else:
        stand_in.ridgelift.collides = "NEVER"
        stand_in[SNOW] = source.get(SNOW, 0.0) * (kind == "ROPE")  # None lies on a flag that flies.
    return stand_in


def for_net(changes: Transaction, target: Any, shape: site_nets.NetShape) -> Any:
    """Return an unbaked stand-in with this shape, for a piste's nets or their earlier stand-in."""
    stand_in = target if source_of(target) else _add(changes, target, "ROPE", "Bake")
    site_nets.fill(changes, stand_in.parent, stand_in, shape)
    return stand_in


def prepared(context: Any, changes: Transaction, target: Any, first_frame: int) -> Any:
    """Return an unbaked soft body itself, or else a stand-in that is as its source is at this frame."""
    source = target if is_source(target) else source_of(target)
    if not (source and is_source(source)):
        return target
    if problem := objects.linked_data_message([source]):
        raise RidgeliftError(problem)
    if source.type == "CURVE" and source.ridgelift_soft_kind in ("CLOTH", "WOBBLE"):
        raise RidgeliftError(f"{source.name}: a curve can only be a rope. Convert it to a mesh first")
    if context.scene.frame_current != first_frame:
        context.scene.frame_set(first_frame)
    return _filled(context, changes, source, None if target == source else target)


def _filled(context: Any, changes: Transaction, source: Any, earlier: Any) -> Any:
    """Return a source's earlier stand-in, or else a new one, with the source's present shape and settings."""
    is_curve = source.type == "CURVE"
    stand_in = earlier or _add(changes, source, *(("ROPE", "Rope") if is_curve else ("CLOTH", "Cloth")))
    changes.remove_if_unused(stand_in.data)
    if not is_curve:
        site_flags.fill(context, changes, source, stand_in)
        return stand_in
    rope_curves.restore(changes, source, earlier)
    changes.set(stand_in, **{name: getattr(source, name) for name in _SHARED_PROPERTIES})
    for hook in [each for each in stand_in.modifiers if each.type == "HOOK"]:
        changes.set(hook, show_viewport=False)
        changes.on_commit(stand_in.modifiers.remove, hook)
    rope_curves.fill(context, changes, source, stand_in)
    rope_curves.make_bare(changes, source)
    return stand_in


def restore_curves(changes: Transaction, targets: Iterable[Any]) -> list[str]:
    """Give the baked curves that these objects are, or stand in for, their own data. Return warnings."""
    notes = []
    for target in targets:
        curve = settings_owner(target)
        notes += rope_curves.restore(changes, curve, None if curve == target else target)
    return notes


def settle(context: Any, changes: Transaction, targets: Sequence[Any]) -> list[str]:
    """Have the sources of those of these objects that are stand-ins follow their bakes, or the loss of those.

    A stand-in that has no bake is removed. So is the trace of one that the user has deleted from a curve.
    Warnings for the user are returned.
    """
    notes = restore_curves(changes, targets)
    has_pieces = False
    for target in targets:
        if not (source := source_of(target)):
            continue
        has_pieces |= source.type == "MESH"
        if not originals.is_baked(target):
            _remove(context, changes, target, source)
        elif source.type == "CURVE":
            rope_curves.make_bare(changes, source)
            rope_curves.follow(changes, source, target)
    if has_pieces:
        changes.on_commit(replaced_pieces.follow_stand_ins, context.scene)
    return notes


def _remove(context: Any, changes: Transaction, stand_in: Any, source: Any) -> None:
    """Have the commit remove a stand-in. Its source takes its children, and its place in the selection."""
    for child in stand_in.children:
        inverse = stand_in.matrix_local @ child.matrix_parent_inverse
        changes.set_parent(child, source, "OBJECT", bone="", inverse=inverse)
    layer = context.view_layer
    if stand_in.select_get() and source.name in layer.objects:
        changes.on_commit(source.select_set, True)
        if layer.objects.active == stand_in:
            changes.set(layer.objects, active=source)
    for collection in stand_in.users_collection:
        changes.on_commit(collection.objects.unlink, stand_in)
    changes.remove_on_commit(stand_in)
    changes.remove_if_unused(stand_in.data)
