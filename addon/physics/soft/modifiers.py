"""A soft body's modifiers: which of them a bake applies to its copy of the mesh, and switching those off.

A jelly, which is simulated, has all of them applied. A wobble only adds shape keys to an animated mesh, so
its modifiers can often stay on and go on working. A cloth or a rope keeps those that only finish it, such as
Solidify. `changes` logs each edit, and rolls all of them back unless it is committed.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...runtime.overrides import all_overridden
from ...runtime.transaction import Transaction

# A wobble's shape keys are computed so that they come out right after these.
_DEFORMING = "ARMATURE", "CURVE", "HOOK", "LATTICE", "SIMPLE_DEFORM"
# A wobble is computed without these, which then refine its result.
_FINISHING = "BEVEL", "CORRECTIVE_SMOOTH", "MULTIRES", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE"
_SHADING = "EDGE_SPLIT", "NORMAL_EDIT", "WEIGHTED_NORMAL"
# These leave the mesh as it is.
_PASSIVE = "COLLISION", "PARTICLE_SYSTEM"
# A cloth or a rope is simulated without these, which then refine its result.
_KEPT = "BEVEL", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WIREFRAME", *_SHADING
# By kind of body, the modifiers whose job the bake takes over.
_REPLACED = {"CLOTH": ("CLOTH", "SOFT_BODY"), "ROPE": ("CLOTH", "SOFT_BODY", "WIREFRAME")}
# More levels of subdivision than this, on fewer faces than this, are what gives a cloth its vertices.
_MAX_KEPT_LEVELS, _MIN_DENSE_FACES = 2, 1000


def shaping(target: Any) -> list[Any]:
    """Return the modifiers that change the mesh in the viewport. Render-only ones are left alone."""
    return [
        modifier for modifier in target.modifiers if modifier.show_viewport and modifier.type not in _PASSIVE
    ]


def finishing(target: Any) -> list[Any]:
    """Return the shaping modifiers that only smooth, thicken or shade the mesh."""
    return [modifier for modifier in shaping(target) if _is_finishing(modifier)]


def _is_finishing(modifier: Any) -> bool:
    if modifier.type == "NODES" and modifier.node_group:
        return modifier.node_group.name.startswith("Smooth by Angle")
    return modifier.type in _FINISHING + _SHADING


def kept(target: Any) -> list[Any]:
    """Return the modifiers that go on working after a cloth's or a rope's bake. Other kinds keep none.

    A finishing modifier is applied if a later one that is applied may depend on its vertices.
    """
    if target.type != "MESH" or not (replaced := _REPLACED.get(target.ridgelift_soft_kind)):
        return []
    found = []
    for modifier in reversed([each for each in not_deforming(target) if each.type not in replaced]):
        is_dividing = modifier.type == "SUBSURF" and modifier.levels > _MAX_KEPT_LEVELS
        if is_dividing and len(target.data.polygons) < _MIN_DENSE_FACES:
            break
        if not (modifier.type in _KEPT or (modifier.type == "NODES" and _is_finishing(modifier))):
            break
        found.append(modifier)
    return found


def applied(target: Any) -> list[Any]:
    """Return the shaping modifiers that a bake switches off: all but those that are kept."""
    staying = kept(target)
    return [modifier for modifier in shaping(target) if modifier not in staying]


def left_out(target: Any) -> list[Any]:
    """Return the modifiers without which a cloth or a rope is read: those kept, and those it replaces."""
    replaced = _REPLACED.get(target.ridgelift_soft_kind, ())
    return kept(target) + [modifier for modifier in shaping(target) if modifier.type in replaced]


def not_deforming(target: Any) -> list[Any]:
    """Return the shaping modifiers that may do more than move the vertices."""
    return [modifier for modifier in shaping(target) if modifier.type not in _DEFORMING]


def has_deformer(target: Any) -> bool:
    """Return whether an armature, curve, hook, lattice or Simple Deform moves the mesh in the viewport."""
    return any(modifier.type in _DEFORMING for modifier in shaping(target))


def can_wobble_in_place(target: Any) -> bool:
    """Return whether a wobble's shape keys can be added to the mesh without applying anything."""
    keys = target.data.shape_keys
    if keys and (not keys.use_relative or target.show_only_shape_key):
        return False
    return all(modifier.type in _DEFORMING or _is_finishing(modifier) for modifier in shaping(target))


def applied_copy(context: Any, target: Any) -> Any:
    """Return a new mesh with the object's modifiers and shape keys applied, as they are at this frame."""
    with all_overridden(left_out(target), "show_viewport", False):
        depsgraph = context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(
            target.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
        )
    mesh.animation_data_clear()
    return mesh


def switch_off(changes: Transaction, target: Any) -> list[dict[str, Any]]:
    """Switch off the modifiers that a bake applies, and return the state of each for `switch_on`."""
    states = []
    for modifier in applied(target):
        state = {"uid": modifier.persistent_uid, "renders": modifier.show_render}
        changes.set(modifier, show_viewport=False, show_render=False)
        # Exporters would skin the mesh to this armature, even with the modifier off.
        if modifier.type == "ARMATURE" and modifier.object:
            state["armature"] = modifier.object
            changes.set(modifier, object=None)
        states.append(state)
    return states


def switch_on(changes: Transaction, target: Any, states: Iterable[Mapping[str, Any]]) -> None:
    """Restore the modifiers that `switch_off` returned these states for, if they still exist."""
    for state in states:
        for modifier in target.modifiers:
            if modifier.persistent_uid == state["uid"]:
                changes.set(modifier, show_viewport=True, show_render=bool(state["renders"]))
                if state.get("armature"):
                    changes.set(modifier, object=state["armature"])


def extra_render_levels(target: Any) -> int:
    """Return how many more levels of smooth subdivision the object has in a render than in the viewport."""
    return sum(
        max(modifier.render_levels - modifier.levels, 0)
        for modifier in applied(target)
        if modifier.type == "SUBSURF" and modifier.show_render and modifier.subdivision_type != "SIMPLE"
    )


def add_render_detail(changes: Transaction, target: Any, levels: int) -> list[Any]:
    """Add a modifier with this many levels of subdivision in renders only, if any. Return it in a list."""
    if not levels:
        return []
    detail = changes.add_modifier(target, "Soft Body Render Detail", "SUBSURF")
    detail.levels = 0
    detail.render_levels = levels
    return [detail]
