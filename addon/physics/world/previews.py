"""Keeping or discarding a preview, and going back from a bake, for rigid and soft bodies alike.

A preview is a bake that the user has yet to keep or discard. Notes are warnings for the user.
"""

from collections.abc import Sequence
from typing import Any

from ..rigid import bake_actions, finished_props
from ..soft import followers, originals, rope_curves
from ..soft import previews as soft_previews
from .selections import Selection


def previewed(context: Any) -> list[Any]:
    """Return the view layer's objects that play a preview."""
    return [
        target
        for target in context.view_layer.objects
        if bake_actions.is_previewed(target) or originals.is_previewed(target)
    ]


def keep(targets: Sequence[Any]) -> None:
    """Make these objects' previews permanent."""
    for target in filter(bake_actions.is_previewed, targets):
        bake_actions.keep(target)
    soft_previews.keep(list(filter(originals.is_previewed, targets)))


def of_previews(targets: Sequence[Any]) -> Selection:
    """Return objects that play a preview as a selection, by the kind of bake that it is."""
    return Selection(
        props=list(filter(bake_actions.is_previewed, targets)),
        soft_bodies=list(filter(originals.is_previewed, targets)),
    )


def baked_in(selection: Selection) -> Selection:
    """Return those of a selection that play a bake, without the props that only other things have moved."""
    subjects = [*selection.characters, *selection.soft_bodies]
    props = [
        prop
        for prop in selection.props
        if not (subjects and finished_props.belongs_to_others(prop, subjects))
    ]
    return Selection(
        characters=bake_actions.baked_among(list(selection.characters)),
        props=bake_actions.baked_among(props),
        soft_bodies=[
            each for each in selection.soft_bodies if originals.is_baked(each) or rope_curves.is_bare(each)
        ],
    )


def discard(context: Any, baked: Selection) -> list[str]:
    """Go back from each preview to what played before, and from each bake to its original. Return notes."""
    rigid = [*baked.characters, *baked.props]
    for target in rigid:
        bake_actions.discard(target)
    uids = {each.session_uid for each in baked.soft_bodies}  # Stand-ins are removed with their bakes.
    notes = soft_previews.discard(context, baked.soft_bodies)
    notes += followers.take_back(
        context, rigid, spared=[each for each in context.scene.objects if each.session_uid in uids]
    )
    context.scene.frame_set(context.scene.frame_current)
    return notes
