"""Finding the objects that follow a simulated one, such as its skin or its hat, and so are no obstacles."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

_FOLLOWING_CONSTRAINTS = "CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS", "ARMATURE"
_FOLLOWING_MODIFIERS = "ARMATURE", "SURFACE_DEFORM", "MESH_DEFORM", "SHRINKWRAP", "HOOK", "LATTICE", "CURVE"


def _leaders(follower: Any, by_modifiers: bool) -> Iterator[tuple[Any, str]]:
    """Yield (object, bone name) for each thing that moves this one. They may be None and ""."""
    for constraint in follower.constraints:
        if constraint.type in _FOLLOWING_CONSTRAINTS and constraint.enabled and constraint.influence:
            yield from (
                (link.target, link.subtarget) for link in getattr(constraint, "targets", [constraint])
            )
    for modifier in follower.modifiers if by_modifiers else ():
        if modifier.type in _FOLLOWING_MODIFIERS:
            yield getattr(modifier, "object", None) or getattr(modifier, "target", None), ""
    yield follower.parent, follower.parent_bone if follower.parent_type == "BONE" else ""


def holder_of(follower: Any, targets: Collection[Any], by_modifiers: bool = True) -> tuple[Any, str] | None:
    """Return the target that moves the follower, however indirectly, and its bone's name or ""; or None.

    Unless `by_modifiers` is set, only parents and constraints count, which move the object itself.
    """
    visited = [follower]
    for current in visited:  # The list grows, for a breadth-first search.
        for leader, bone in _leaders(current, by_modifiers):
            if leader in targets and leader != follower:
                return leader, bone
            if leader and leader not in visited:
                visited.append(leader)
    return None


def apart_from(context: Any, targets: Sequence[Any]) -> list[Any]:
    """Return the view layer's objects that neither are among the targets nor follow one."""
    simulated = set(targets)
    return [
        other
        for other in context.view_layer.objects
        if other not in simulated and not holder_of(other, simulated)
    ]
