"""A piste's safety nets in a bake. They are instances, so a mesh stands in for the spans that were reached.

That mesh lists the objects that reached it, and loses its bake when they lose theirs. `changes` logs each
edit, and rolls all of them back unless it is committed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core.physics.world.nets import BakedNet, NetPast, Netting
from ....core.site.modelling.fittings import NET_LENGTH
from ....core.site.modelling.pieces import CENTRE, ROTATION, SIZE, rotate
from ...runtime.transaction import Transaction
from ...scene import attributes, coordinates, objects, records
from ...site import replaced_pieces
from .resuming import Past

_PART = "Nets"
_REACHED_BY = "ridgelift_reached_by"  # a custom property of the stand-in's mesh
_ENDS = np.array([(-NET_LENGTH / 2, 0, 0), (NET_LENGTH / 2, 0, 0)])  # of the model of a span


class NetShape(NamedTuple):
    """What a net's stand-in is filled with."""

    baked: BakedNet
    reached_by: list[int]  # the objects' session_uids


def is_net(target: Any) -> bool:
    """Return whether an object is a piste's nets, or stands in for some of their spans."""
    part = target.parent if records.is_a(target, replaced_pieces.STAND_IN) else target
    return replaced_pieces.is_part(part, _PART)


def collides(target: Any) -> bool:
    """Return whether an object is a piste's nets, and things collide with it."""
    return (
        replaced_pieces.is_part(target, _PART)
        and target.visible_get()
        and target.ridgelift.collides != "NEVER"
    )


def read(context: Any, part: Any, pasts: Mapping[Any, Past], simulated: Sequence[Any]) -> Netting:
    """Return where a piste's nets stand, with any of the `pasts` that is theirs.

    `simulated` are the bake's characters and props.
    """
    all_pieces = replaced_pieces.pieces_of(part)
    spans = [each.rows for each in all_pieces if np.ptp(each.model.vertices[:, 0]) > NET_LENGTH / 2]
    rows = np.vstack([np.empty((0, SIZE.stop)), *spans])[:, None]
    feet = rotate(_ENDS * rows[..., SIZE], rows[..., ROTATION]) + rows[..., CENTRE]
    netting = Netting(part.name, coordinates.in_metres(context.scene, part.matrix_world), feet)
    for stand_in, past in pasts.items():
        if stand_in.parent == part:
            actors = [simulated.index(each) for each in reached_by(stand_in) if each in simulated]
            replaces = replaced_pieces.positions_of(stand_in)
            return replace(netting, past=NetPast(replaces, past.rest, past.positions, actors))
    return netting


def reached_by(target: Any) -> list[Any]:
    """Return the objects whose bake a net's stand-in belongs to. Any other mesh object has none."""
    return list(filter(None, target.data.get(_REACHED_BY, {}).values()))


def earlier_stand_in(part: Any, shape: NetShape) -> Any:
    """Return the stand-in for any of the same spans, or for the same objects' earlier bake; or None."""
    stand_ins = [each for each in part.children if records.is_a(each, replaced_pieces.STAND_IN)]
    overlapping = (
        each
        for each in stand_ins
        if replaced_pieces.are_among(shape.baked.replaces, replaced_pieces.positions_of(each)).any()
    )
    outdated = (
        each for each in stand_ins if any(other.session_uid in shape.reached_by for other in reached_by(each))
    )
    return next(overlapping, None) or next(outdated, None)


def fill(changes: Transaction, part: Any, stand_in: Any, shape: NetShape) -> None:
    """Give an unbaked stand-in the cords of some spans. It keeps its materials, or else gets the part's."""
    mesh = changes.track_new(bpy.data.meshes.new(""), part.name)
    attributes.set_geometry(mesh, *shape.baked.mesh)
    mesh.shade_smooth()
    for material in stand_in.data.materials or [replaced_pieces.own_material(part)]:
        mesh.materials.append(material)
    replaced_pieces.set_positions(mesh, shape.baked.replaces)
    by_uid = objects.by_uid()
    mesh[_REACHED_BY] = {
        str(number): by_uid[uid] for number, uid in enumerate(shape.reached_by) if uid in by_uid
    }
    changes.remove_if_unused(stand_in.data)
    changes.set(stand_in, data=mesh)
