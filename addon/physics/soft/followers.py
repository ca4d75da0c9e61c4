"""Soft bakes that were made from the motion of a character or a prop, and are out of date once it changes.

A jelly is a simulated soft body, and a wobble only trails its animation on springs. To take a bake back is to
give the object its original mesh again.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from ....core.physics.soft.settings import group_name
from ...runtime.transaction import Transaction
from ...scene import records
from ..skeleton import attachments
from . import cloth, originals, site_nets, stand_ins


def of(context: Any, leaders: Collection[Any]) -> list[Any]:
    """Return the soft bakes that one of these objects deforms, carries, was tied to or fell into."""
    return [
        each
        for each in (context.scene.objects if leaders else ())
        if originals.is_baked(each)
        and not (each.library or each.override_library or each in leaders)
        and (each.ridgelift_soft_kind in ("WOBBLE", *cloth.KINDS) or group_name("Pin") in each.vertex_groups)
        and (
            _was_skinned_to(each, leaders)
            or attachments.holder_of(each, leaders)
            or any(other in leaders for other in site_nets.reached_by(each))
            or any(
                other in leaders or attachments.holder_of(other, leaders) for other in originals.tied_to(each)
            )
        )
    ]


def _was_skinned_to(mesh: Any, armatures: Collection[Any]) -> bool:
    """Return whether a baked mesh had an Armature modifier that used one of these armatures.

    A jelly's bake unlinks that modifier, so only the record that it stored on the mesh knows the armature.
    """
    return any(stored.get("armature") in armatures for stored in records.read(mesh.data)["modifiers"])


@contextmanager
def unbaked(context: Any, leaders: Collection[Any], others: Collection[Any] = ()) -> Iterator[None]:
    """Undo, for the length of the block, the soft bakes that follow the `leaders`.

    The bakes of those `others` that were skinned to a leader are undone too, even if they have no pins.
    """
    skins = (
        each for each in others if leaders and originals.is_baked(each) and _was_skinned_to(each, leaders)
    )
    with Transaction() as changes:  # It is never committed, so the bakes come back afterwards.
        originals.undo_bakes(changes, [*of(context, leaders), *skins])
        yield


def take_back(context: Any, leaders: Collection[Any], spared: Collection[Any] = ()) -> list[str]:
    """Take back the soft bakes that follow these objects, whose motion has changed, and return notes.

    Those that are `spared` were baked with the new motion.
    """
    followers = [each for each in of(context, leaders) if each not in spared]
    names = [stand_ins.settings_owner(each).name for each in followers if not site_nets.is_net(each)]
    with Transaction() as changes:
        notes = originals.undo_bakes(changes, followers)
        notes += stand_ins.settle(context, changes, followers)
        changes.commit()
    return notes + [
        f"{name} is back to its original, so that it follows the new motion: bake its soft body again"
        for name in names
    ]
