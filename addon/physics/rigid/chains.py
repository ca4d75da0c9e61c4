"""What bone chains need of Blender: marking their bones, and bakes that key nothing else.

A performer is a character or a prop in a bake, and its `target` is the Blender object. Its links are the
bones of its ragdoll, and a motion is their world matrices in metres, (frames, links, 4, 4). A bake's record
lists its `chains`, as the names of their bones, and says whether it keyed `only_chains`.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.physics.skeleton.settings import CHAIN_PRESETS, PREFIX
from ....core.runtime.arrays import Floats
from ...scene import clips
from . import bake_actions

if TYPE_CHECKING:
    from .simulated_objects import SimulatedObject

_SAME_POSE = 1e-5  # of the character's size


def first_of(bone: Any) -> Any:
    """Return the marked pose bone at which this one's chain starts, or None."""
    return next((each for each in [bone, *bone.parent_recursive][::-1] if each.ridgelift_chain), None)


def mark(bone: Any, preset: str) -> None:
    """Start a chain at a pose bone, with the settings of one of the CHAIN_PRESETS."""
    bone.ridgelift_chain = True
    for name, value in CHAIN_PRESETS[preset].items():
        setattr(bone, PREFIX + name, value)


def keep_animated(armature: Any) -> None:
    """Have a character that has just got a chain play its animation, unless it is meant to fall."""
    motion = PREFIX + "motion"
    is_chosen = armature.is_property_set(motion) or motion in clips.animated_paths(armature)
    if not is_chosen and not bake_actions.record_of(armature):
        armature.ridgelift_motion = "ANIMATED"


def _names(ragdoll: Ragdoll) -> list[str]:
    return [ragdoll.names[link] for link in ragdoll.chain_links]


def has_lost_chain(target: Any, ragdoll: Ragdoll) -> bool:
    """Return whether its bake has keyed a chain on bones that a new one would leave as they are."""
    record = bake_actions.record_of(target)
    kept = _names(ragdoll) if record and record.get("only_chains") else ragdoll.names
    return bool(record and set(record.get("chains", ())) - set(kept))


def with_present_body(performer: "SimulatedObject", original: Floats, first_frame: int) -> Floats:
    """Return the motion from before its bake, with the user's edits since if that keyed only chains."""
    record = bake_actions.record_of(performer.target)
    if not (record and record.get("only_chains")) or performer.is_retimed:
        return original
    present = performer.links_in(performer.samples, first_frame)
    ragdoll = performer.ragdoll
    for link in (link for link in ragdoll.chain_links if ragdoll.names[link] in list(record["chains"])):
        parent = ragdoll.parents[link]
        has_parent = link and performer.target.pose.bones[ragdoll.names[link]].parent
        change = present[:, parent] @ np.linalg.inv(original[:, parent]) if has_parent else np.eye(4)
        present[:, link] = change @ original[:, link]
    return present


def narrow_keys(performer: "SimulatedObject", motion: Floats, first_frame: int) -> None:
    """Have the bake key only the chains, if the rest of the character plays this motion already."""
    ragdoll = performer.ragdoll
    record = bake_actions.record_of(performer.target)
    if not ragdoll.chains or (record and not record.get("only_chains")):
        performer.ragdoll = replace(ragdoll, keys_only_chains=False)
        return
    played = performer.links_in(performer.samples[1:], first_frame)
    errors = np.delete(np.abs(played[: len(motion)] - motion[: len(played)]), ragdoll.chain_links, axis=1)
    size = ragdoll.size * np.linalg.norm(motion[0, 0, :3, 0])
    performer.ragdoll = replace(ragdoll, keys_only_chains=bool(errors.max(initial=0) < _SAME_POSE * size))


def note(performer: "SimulatedObject") -> None:
    """Say in the record of its new bake which chains that has keyed."""
    record = bake_actions.record_of(performer.target)
    if performer.ragdoll.chains:
        record["chains"], record["only_chains"] = (
            _names(performer.ragdoll),
            performer.ragdoll.keys_only_chains,
        )
