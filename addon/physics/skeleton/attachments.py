"""What hangs on a simulated object, and so would only get in its way."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

_CARRYING = "CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS", "ARMATURE"
_DEFORMING = "ARMATURE", "SURFACE_DEFORM", "MESH_DEFORM", "SHRINKWRAP", "HOOK", "LATTICE", "CURVE"


def _leaders(follower: Any) -> Iterator[tuple[Any, str]]:
    """The objects that it goes with, and the bone of each, if there is just one."""
    for each in follower.constraints:
        if each.type in _CARRYING and each.enabled and each.influence:
            yield from ((link.target, link.subtarget) for link in getattr(each, "targets", [each]))
    for each in follower.modifiers:
        if each.type in _DEFORMING:
            yield getattr(each, "object", None) or getattr(each, "target", None), ""
    yield follower.parent, follower.parent_bone if follower.parent_type == "BONE" else ""


def holder_of(follower: Any, targets: Collection[Any]) -> tuple[Any, str] | None:
    """The one of the targets that carries it, however indirectly, and the bone."""
    chain = [follower]
    for each in chain:
        for leader, bone in _leaders(each):
            if leader in targets and leader != follower:
                return leader, bone
            chain += [leader] if leader and leader not in chain else []
    return None


def apart_from(context: Any, targets: Sequence[Any]) -> list[Any]:
    held = set(targets)
    return [each for each in context.view_layer.objects if each not in held and not holder_of(each, held)]
