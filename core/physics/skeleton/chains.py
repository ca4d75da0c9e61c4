"""Bone chains: the hair, tails and straps of a rig, which swing on top of its motion.

A marked chain starts at a bone whose Chain setting is on, and has no rigid bodies. An automatic one is a
slender appendage. It keeps the few bodies that give it weight in a fall, and its bones are then swung as a
chain. Everything is in the armature's space and units, unless a field says otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.transforms import Y, angle_between, norm, normalized, transform_points
from ...runtime.arrays import Floats
from .bone_tree import BoneTree
from .limbs import Part, find_limb_pairs
from .rig import Rig
from .settings import CHAIN_PRESETS, CHAIN_SETTINGS, BoneSettings

_MIN_AUTOMATIC_BONES = 3
_MIN_AUTOMATIC_LENGTH = 0.12  # of the figure's size, which leaves out tongues, ears and lips
_MAX_AUTOMATIC_RADIUS = 0.18  # of the chain's length, which leaves out capes and wings
_MAX_TIP_RADIUS = 1.1  # of the median along an animal's tail
_RADIUS_QUANTILE = 0.9

_MIN_SKIN_POINTS = 8  # from which a bone's thickness or length is measured
_BARE_RADIUS = 0.03  # of the chain's length, if it has no skin
_MAX_TAIL_ANGLE = 0.5  # rad between a bone and its skin, beyond which an importer has made its tail up


@dataclass(frozen=True)
class Chain:
    """A bone and its descendants, parents first."""

    links: tuple[int, ...]  # their indices among the ragdoll's links
    ends: Floats  # (bones, 3): each one's far end, in its own axes
    radii: Floats  # (bones,)
    settings: BoneSettings
    is_automatic: bool


def marked_chains(rig: Rig, settings: Sequence[BoneSettings]) -> list[list[int]]:
    """Return the bones of each marked chain, parents first. `settings` are by bone.

    Leaves that only mark an end, and the controls of a Rigify rig, are left out.
    """
    marked = [bone for bone, setting in enumerate(settings) if setting.chain]
    chains = []
    for first in (bone for bone in marked if not any(settings[above].chain for above in rig.ancestors(bone))):
        bones = [first]
        for bone in bones:  # The list grows as it is walked.
            bones += np.flatnonzero(rig.parents == bone).tolist()
        wanted = [bone for bone in bones if rig.deforms[bone] or settings[bone].chain]
        if not rig.deforms[bones].any():  # It may still steer other bones through constraints.
            wanted += [bone for bone in bones if not rig.is_control[bone]]
        kept = {above for bone in wanted for above in (bone, *rig.ancestors(bone))}
        chains.append([bone for bone in bones if bone in kept])
    return chains


def without_bones(rig: Rig, bones: Sequence[int]) -> Rig:
    """Return the rig with these bones no longer deforming, and their skin gone."""
    is_kept = ~np.isin(np.arange(len(rig.names)), bones)
    points = is_kept[rig.owners]
    return replace(
        rig,
        deforms=rig.deforms & is_kept,
        rides=rig.rides & is_kept,
        is_weighted=rig.is_weighted & is_kept & points.any(),
        skin=rig.skin[points],
        owners=rig.owners[points],
        islands=rig.islands[points] if len(rig.islands) else rig.islands,
    )


def automatic_chains(
    tree: BoneTree, parts: Mapping[int, Part], settings: Sequence[BoneSettings]
) -> dict[str, list[list[int]]]:
    """Return a humanoid's slender, unbranched appendages that the user has not edited, by their preset.

    `parts` are those of its trunk, head and limbs.
    """
    in_body = {on_path for bone in parts for on_path in tree.path_to(bone)}
    found: dict[str, list[list[int]]] = {"HAIR": [], "TAIL": []}
    for leaf in (bone for bone in tree.parent if not tree.children[bone] and bone not in in_body):
        path = tree.path_to(leaf)
        branch = [bone for bone in path if bone not in in_body]
        bearer = next((parts[bone].role for bone in path[::-1] if bone in parts), "")
        forks = [index for index, bone in enumerate(branch) if len(tree.children[bone]) > 1]
        # Strands may share their first bone, as pigtails do. The fingers of a wing part further out.
        if forks not in ([], [0]) or bearer.startswith(("Left ", "Right ")):
            continue
        bones = branch[len(forks) :]
        if _are_unedited(bones, settings) and _is_slender(tree, bones):
            found["HAIR" if bearer in ("Head", "Neck") else "TAIL"].append(bones)
    return found


def creature_tails(
    tree: BoneTree, parts: Mapping[int, Part], settings: Sequence[BoneSettings]
) -> list[list[int]]:
    """Return an animal's slender, unedited tails that have more bones than `parts`.

    A tail is no limb, and narrows at its end, where a neck would widen to a head.
    """
    pairs = find_limb_pairs(tree)
    in_limbs = {below for pair in pairs for limb in pair.chains for below in tree.subtree(limb[0])}
    tails = []
    for leaf in (bone for bone in tree.parent if pairs and not tree.children[bone] and bone not in in_limbs):
        path = tree.path_to(leaf)
        bones = path[
            1 + max(index for index, bone in enumerate(path) if not index or len(tree.children[bone]) > 1) :
        ]
        if _are_unedited(bones, settings) and set(bones) - parts.keys() and _is_slender(tree, bones):
            _, radii = measure(tree.rig, bones, [tree.parent[bone] for bone in bones])
            if radii[-1] <= _MAX_TIP_RADIUS * np.median(radii):
                tails.append(bones)
    return tails


def _are_unedited(bones: list[int], settings: Sequence[BoneSettings]) -> bool:
    """Return whether the user has left the bones' bodies and joints as they are fitted."""
    fitted = BoneSettings()
    names = BoneSettings.declared().keys() - set(CHAIN_SETTINGS)
    return all(getattr(settings[bone], name) == getattr(fitted, name) for bone in bones for name in names)


def _is_slender(tree: BoneTree, bones: list[int]) -> bool:
    """Return whether a run of bones is long enough to swing, with its flesh close to it."""
    if len(bones) < _MIN_AUTOMATIC_BONES:
        return False
    joints = np.vstack([tree.heads[bones], tree.tip[bones[-1]]])
    length = np.linalg.norm(np.diff(joints, axis=0), axis=1).sum()
    distances = np.concatenate(
        [
            np.linalg.norm(np.cross(tree.points[tree.owners == bone] - head, normalized(end - head)), axis=1)
            for bone, head, end in zip(bones, joints, joints[1:], strict=False)
            if norm(end - head)
        ]
        or [[]]
    )
    is_long = length > _MIN_AUTOMATIC_LENGTH * tree.size and len(distances) > 0
    return bool(is_long and np.quantile(distances, _RADIUS_QUANTILE) < _MAX_AUTOMATIC_RADIUS * length)


def preset_settings(preset: str) -> BoneSettings:
    """Return the settings of a chain with one of the CHAIN_PRESETS."""
    return BoneSettings(chain=True, **CHAIN_PRESETS[preset])


def measure(rig: Rig, bones: list[int], parents: list[int]) -> tuple[Floats, Floats]:
    """Return a chain's `ends` and `radii`. `parents` has the parent of each of its bones."""
    ends, radii = np.zeros((len(bones), 3)), np.full(len(bones), np.nan)
    for index, bone in enumerate(bones):
        to_bone = np.linalg.inv(rig.rest[bone])
        skin = transform_points(to_bone, rig.skin[rig.owners == bone])
        children = [child for child, parent in zip(bones, parents, strict=True) if parent == bone]
        end = transform_points(to_bone, rig.heads[children]).mean(axis=0) if children else np.zeros(3)
        ends[index] = end if norm(end) else _leaf_end(skin, rig.lengths[bone])
        if len(skin) >= _MIN_SKIN_POINTS:
            # The lesser spread across the bone gives a tube its radius, and lets a strap lie flat.
            along = normalized(ends[index])
            _, least, _ = np.linalg.eigvalsh(np.cov((skin - np.outer(skin @ along, along)).T, bias=True))
            radii[index] = np.sqrt(2 * max(least, 0))
    is_measured = np.isfinite(radii)
    length = np.linalg.norm(ends, axis=1).sum()
    radii[~is_measured] = np.median(radii[is_measured]) if is_measured.any() else _BARE_RADIUS * length
    return ends, radii


def _leaf_end(skin: Floats, length: float) -> Floats:
    """Return the far end of a bone with no child, from its skin if it has enough. Both are in its axes."""
    if len(skin) < _MIN_SKIN_POINTS or not norm(middle := skin.mean(axis=0)):
        return length * Y
    direction = Y if angle_between(middle, Y) < _MAX_TAIL_ANGLE else normalized(middle)
    return direction * (skin @ direction).max()
