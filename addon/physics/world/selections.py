"""Which objects each of the bake buttons simulates.

A character is an armature, which either walks or is a ragdoll. A loose prop is a mesh that is one rigid body.
A mesh is marked soft once it has a soft bake, a soft-body setting or pins.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ....core.physics.soft.settings import group_name
from ..rigid import bake_actions, finished_props, selection
from ..skeleton import attachments, rigs
from ..soft import cloth, followers, originals, reading, site_flags, stand_ins
from . import ties

_MAX_NAMED = 2  # objects that a description names, where it would otherwise count them
_SOFT_NOUNS = {
    "JELLY": ("jelly", "jellies"),
    "WOBBLE": ("wobble", "wobbles"),
    "CLOTH": ("cloth", "cloths"),
    "ROPE": ("rope", "ropes"),
}


@dataclass(frozen=True)
class Selection:
    """The objects that are simulated together. Every other visible mesh is a collider."""

    characters: Sequence[Any] = ()
    walkers: Collection[Any] = ()  # those of the characters that walk
    props: Sequence[Any] = ()
    soft_bodies: Sequence[Any] = ()

    @property
    def objects(self) -> list[Any]:
        return [*self.characters, *self.props, *self.soft_bodies]

    def description(self) -> str:
        """Return what is in it, such as "Hero (walker), 3 props and Flag (cloth)"."""
        nouns = [
            *(("walker", "walkers") if rig in self.walkers else _nouns_of(rig) for rig in self.characters),
            *[("prop", "props")] * len(self.props),
            *(_SOFT_NOUNS[reading.kind_of(body)] for body in self.soft_bodies),
        ]
        if len(nouns) <= _MAX_NAMED:
            phrases = [
                f"{target.name} ({noun})" for target, (noun, _) in zip(self.objects, nouns, strict=True)
            ]
        else:
            phrases = [f"{count} {forms[count > 1]}" for forms, count in Counter(nouns).items()]
        return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _nouns_of(character: Any) -> tuple[str, str]:
    """Return the singular and the plural for a character that does not walk."""
    if character.ridgelift_motion == "ANIMATED" and any(
        bone.ridgelift_chain for bone in character.pose.bones
    ):
        return "bone chains", "rigs with bone chains"
    return "ragdoll", "ragdolls"


def for_physics(context: Any) -> Selection:
    """Return the selected characters, every loose prop, and the selected meshes and curves as soft bodies.

    A skin that is not marked soft stands for its character. Nor is anything else that a character or a prop
    carries made soft unless it is marked, and a character's path never is. In a wind, ski hills' flags fly.
    A baked cloth or rope is included with the prop that is tied to it.
    """
    props = selection.props_to_bake(context)
    candidates = [each for each in reading.selected_bodies(context) if each.ridgelift_prop == "NONE"]
    marked = {each for each in candidates if reading.is_marked(each) or _has_pins(each)}
    characters = selection.rigs_among(
        each for each in context.view_layer.objects.selected if each not in marked
    )
    rigid = {*characters, *props}
    paths = {rig.ridgelift_walk_path for rig in characters}
    soft_bodies = [
        each
        for each in candidates
        if each not in paths and (each in marked or not (rigid and attachments.holder_of(each, rigid)))
    ]
    soft_bodies += _tied_bakes(context, props, [*characters, *soft_bodies])
    if context.scene.ridgelift.wind_speed:
        flags = (
            stand_ins.holder_of(each)
            for hill in context.view_layer.objects
            for each in site_flags.of_hill(hill)
        )
        soft_bodies += [each for each in flags if each not in soft_bodies]
    return Selection(characters, list(filter(walks, characters)), props, soft_bodies)


def _tied_bakes(context: Any, props: Sequence[Any], subjects: Sequence[Any]) -> list[Any]:
    """Return the other soft bakes that are tied to a prop which a bake of the `subjects` will move anew.

    That is a prop whose clip is not left to other characters, or one that shared its bake with such a prop.
    """
    has_subject = subjects or any(prop.select_get() for prop in props)
    anew = {prop for prop in props if not (has_subject and finished_props.belongs_to_others(prop, subjects))}
    names = {name for prop in anew for name in finished_props.characters_of(prop)}
    anew |= {prop for prop in props if names & finished_props.characters_of(prop)}
    return [
        each
        for each in followers.of(context, anew)
        if each not in subjects and each.visible_get() and anew.intersection(originals.tied_to(each))
    ]


def for_ragdolls(context: Any) -> Selection:
    """Return the selected characters as ragdolls, and every loose prop."""
    return Selection(selection.chosen_rigs(context), props=selection.props_to_bake(context))


def for_walks(context: Any) -> Selection:
    """Return the active and the selected characters as walkers, and every loose prop."""
    walkers = selection.walkers(context)
    return Selection(walkers, walkers, selection.props_to_bake(context))


def for_soft_bodies(context: Any) -> Selection:
    """Return the selected meshes as soft bodies, and the loose props that may be tied to a cloth or a rope.

    Beside a mesh, a curve counts only if it is marked soft.
    """
    chosen = reading.selected_bodies(context)
    thin = [each for each in chosen if reading.kind_of(each) in cloth.KINDS]
    props = (
        ties.props_near(thin, [each for each in selection.props_to_bake(context) if each not in thin])
        if thin
        else []
    )
    chosen = [each for each in chosen if each not in props]
    meshes = [each for each in chosen if each.type == "MESH" or reading.is_marked(each)]
    return Selection(props=props, soft_bodies=meshes or chosen)


def walks(character: Any) -> bool:
    """Return whether Bake Physics lets a character walk."""
    if character.ridgelift_walk_when != "AUTO":
        return bool(character.ridgelift_walk_when == "ALWAYS")
    has_goal = character.ridgelift_walk_path or character.ridgelift_walk_target
    return bool(has_goal) or bake_actions.label_of(character) == bake_actions.WALK


def _has_pins(target: Any) -> bool:
    return group_name("Pin") in target.vertex_groups


def needs_second_pass(body: Any, characters_and_props: Collection[Any]) -> bool:
    """Return whether a soft body must be baked after these characters and props have been keyed.

    A wobble that follows one of them must, since it trails the finished animation. So must a jelly that is
    the skin of one, since it would collide with its own ragdoll.
    """
    kind = reading.kind_of(body)
    if kind == "WOBBLE":
        return bool(attachments.holder_of(body, characters_and_props))
    is_skinned = any(modifier.type == "ARMATURE" for modifier in body.modifiers)
    return kind == "JELLY" and is_skinned and rigs.deformer_of(body) in characters_and_props
