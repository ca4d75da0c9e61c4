"""Bodies and joints for any skeleton: animals, and the tails, wings and plaits of humanoids.

Results are a `Part` for each bone that gets a body. A bone's head is its joint, and its reach is the distance
from there to its tip, which is the far end of all that hangs on it. `lateral` is the unit vector from one
side of the figure to the other. Angles are in degrees. The tree's size is the greatest extent of its flesh,
which is the points that sample its skin.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.transforms import Y, Z, angle_between, norm, normalized
from ...runtime.arrays import Floats
from .bone_tree import BoneTree
from .limbs import JointLimits, LimbPair, Part, ball_joint, find_limb_pairs, hinge_joint, lateral_axis

_MAX_BODIES = 36
_MAX_APPENDAGES = 6  # of a humanoid
_SPACING_GROWTH = 1.2  # the factor on the spacing, each time that it gives too many bodies
_MIN_BRANCH_SPACINGS = 2.2  # the reach from which one of several children is a limb
_LENGTH_BIAS = 0.1  # taken off a bone's distance from the midline for each unit of its distance along

# In fractions of the tree's size
_SPACING = 0.06  # between the joints of a creature
_APPENDAGE_SPACING = 0.1
_MIN_APPENDAGE_REACH = 0.2
_MIN_GIRDLE_OFFSET = 0.02  # of a pair of limbs from the mean of all pairs, for it to be fore or hind

# A joint that carries more of the flesh swings less, as a back is stiffer than a tail.
_CARRIED_FRACTIONS, _SWINGS = (0.1, 0.4), (35, 18)
_PLAIN_TWIST = (-15, 15)
_LIMB_ROOT = JointLimits(bend=(-70, 70), side=(-45, 45), twist=(-25, 25))
_PAW = JointLimits(bend=(-60, 60), side=(-20, 20))
_MIN_MODELLED_BEND = 20  # from which a hinge folds the way that it was modelled
_HINGE_TRAVEL = 60  # beyond its bend at rest
_MIN_HINGE_LIMIT, _MAX_HINGE_LIMIT = 135, 150


def creature_parts(tree: BoneTree) -> dict[int, Part]:
    """Return the parts of a skeleton of no known kind: evenly spaced joints, and hinges in its limbs."""
    pairs = find_limb_pairs(tree)
    lateral = lateral_axis(tree, pairs[0]) if pairs else np.cross(Y, Z)
    spacing = _SPACING * tree.size
    while len(bones := _spaced_bones(tree, tree.root, spacing)) > _MAX_BODIES:
        spacing *= _SPACING_GROWTH
    parts = {bone: plain_part(tree, bone, bones, lateral) for bone in bones}
    for pair in pairs:
        for chain in pair.chains:
            limb_bones = [bone for bone in chain if bone in parts]
            parts |= _limb_parts(tree, limb_bones, _fold_direction(tree, pair, pairs))
    return parts


def appendage_parts(
    tree: BoneTree, parts: dict[int, Part], lateral: Floats, chain_starts: Sequence[int] = ()
) -> dict[int, Part]:
    """Return parts for the long branches of a humanoid's trunk and head that are not among its `parts`.

    The branches from `chain_starts` get one even if they are short.
    """
    in_body = {on_path for bone in parts for on_path in tree.path_to(bone)}
    limb_bones = [bone for bone, part in parts.items() if part.role.startswith(("Left ", "Right "))]
    in_trunk = in_body - {below for bone in limb_bones for below in tree.subtree(bone)}
    starts = [
        bone
        for bone, parent in tree.parent.items()
        if parent in in_trunk
        and bone not in in_body
        and (tree.reach[bone] > _MIN_APPENDAGE_REACH * tree.size or bone in chain_starts)
        and tree.children[bone]
    ]
    starts.sort(key=lambda bone: tree.reach[bone] <= _MIN_APPENDAGE_REACH * tree.size)
    spacing = _APPENDAGE_SPACING * tree.size
    bones = [bone for start in starts[:_MAX_APPENDAGES] for bone in _spaced_bones(tree, start, spacing)]
    return {bone: plain_part(tree, bone, bones, lateral) for bone in bones}


def _spaced_bones(tree: BoneTree, start: int, spacing: float) -> list[int]:
    """Return `start`, and the bones below it that are `spacing` apart and reach at least as far.

    A limb may start closer than that to its parent.
    """
    chosen = [start]
    nearest_chosen = {start: start}  # by bone: itself, or the nearest above it
    for bone in tree.subtree(start)[1:]:
        above = nearest_chosen[tree.parent[bone]]
        if len(tree.children[tree.parent[bone]]) > 1:
            # Ears, jaws and toes sit side by side on their parent, and belong to its shape.
            is_chosen = tree.reach[bone] > _MIN_BRANCH_SPACINGS * spacing
        else:
            is_chosen = norm(tree.heads[bone] - tree.heads[above]) > spacing and tree.reach[bone] > spacing
        nearest_chosen[bone] = bone if is_chosen else above
        if is_chosen:
            chosen.append(bone)
    return chosen


def plain_part(tree: BoneTree, bone: int, body_bones: list[int], lateral: Floats) -> Part:
    """Return a part with a ball joint, which points to the next of `body_bones` below it, or to its tip.

    `body_bones` are all the bones that get a body. The more flesh the joint carries, the less it swings.
    """
    head = tree.heads[bone]
    below = [other for other in tree.subtree(bone)[1:] if other in body_bones]
    next_bones = [other for other in below if not set(tree.path_to(other)[:-1]) & set(below)]
    # Between two legs and a tail, it carries on along the midline.
    end = min(
        (tree.heads[other] for other in next_bones),
        key=lambda point: abs((point - head) @ lateral) - _LENGTH_BIAS * norm(point - head),
        default=tree.tip[bone],
    )
    direction = normalized(end - head) if norm(end - head) else tree.rig.rest[bone, :3, 1]
    carried_fraction = len(tree.flesh_below(bone)) / len(tree.points)
    swing = float(np.interp(carried_fraction, _CARRIED_FRACTIONS, _SWINGS))
    limits = JointLimits(bend=(-swing, swing), side=(-swing, swing), twist=_PLAIN_TWIST)
    joint = ball_joint(direction, front=np.cross(lateral, direction), at_rest=direction, limits=limits)
    return Part(role="", joint=joint, end=end)


def _fold_direction(tree: BoneTree, pair: LimbPair, pairs: list[LimbPair]) -> Floats:
    """Return the way in which a pair of limbs folds at its first hinge, which is away from the other pairs.

    Four-legged animals fold the lower part of a foreleg forwards, and of a hind leg backwards.
    """

    def girdle_of(limbs: LimbPair) -> Floats:
        """Return the point midway between a pair's shoulders or hips."""
        return tree.heads[[chain[0] for chain in limbs.chains]].mean(axis=0)

    outward = girdle_of(pair) - np.mean([girdle_of(other) for other in pairs], axis=0)
    return outward if norm(outward) > _MIN_GIRDLE_OFFSET * tree.size else Y


def _limb_parts(tree: BoneTree, bones: list[int], fold: Floats) -> dict[int, Part]:
    """Return a limb's parts: a ball joint, then hinges that zigzag starting along `fold`, and a paw."""
    parts = {}
    previous_direction = fold
    for index, bone in enumerate(bones):
        is_last = bone == bones[-1]
        end = tree.tip[bone] if is_last else tree.heads[bones[index + 1]]
        direction = normalized(end - tree.heads[bone])
        if index == 0:
            joint = ball_joint(direction, front=fold, at_rest=direction, limits=_LIMB_ROOT)
        elif is_last and index > 1:
            joint = ball_joint(direction, front=fold, at_rest=direction, limits=_PAW)
        else:
            bend_at_rest = np.degrees(angle_between(previous_direction, direction))
            front = direction if bend_at_rest > _MIN_MODELLED_BEND else fold
            max_bend = min(max(bend_at_rest + _HINGE_TRAVEL, _MIN_HINGE_LIMIT), _MAX_HINGE_LIMIT)
            joint = hinge_joint(previous_direction, direction, front, bend=(0, max_bend))
            fold = -joint.child_frame[:, 2]  # Z is the way that this hinge folds.
        parts[bone] = Part(role="", joint=joint, end=end)
        previous_direction = direction
    return parts
