"""Bodies and joints for any skeleton: animals, and the tails, wings and plaits of humanoids."""

import numpy as np

from ...geometry.transforms import Y, Z, angle_between, norm, normalized
from ...runtime.arrays import Floats
from .limbs import Pair, Part, across, ball, hinge, pairs_of
from .rig import Tree

_MOST_BODIES = 36


def parts_of(tree: Tree) -> dict[int, Part]:
    pairs, parts = pairs_of(tree), {}
    lateral = across(tree, pairs[0]) if pairs else np.cross(Y, Z)
    shortest = 0.06 * tree.size
    while len(bones := _spaced(tree, tree.root, shortest)) > _MOST_BODIES:
        shortest *= 1.2
    for bone in bones:
        parts[bone] = plain_part(tree, bone, bones, lateral)
    for pair in pairs:
        for chain in pair.chains:
            parts |= _limb(
                tree, [bone for bone in chain if bone in parts], parts, _fold_of(tree, pair, pairs)
            )
    return parts


def extras_of(tree: Tree, parts: dict[int, Part], lateral: Floats) -> dict[int, Part]:
    """Long branches of a humanoid's trunk and head that are no limb."""
    used = {each for bone in parts for each in tree.path_to(bone)}
    trunk = [bone for bone, part in parts.items() if " " not in part.role]
    in_limbs = {each for bone in parts.keys() - trunk for each in tree.below(bone)}
    starts = [
        bone
        for bone, parent in tree.parent.items()
        if parent in used - in_limbs
        and bone not in used
        and tree.reach[bone] > 0.2 * tree.size
        and tree.children[bone]
    ]
    bones = [each for bone in starts[:6] for each in _spaced(tree, bone, 0.1 * tree.size)]
    return {bone: plain_part(tree, bone, bones, lateral) for bone in bones}


def _spaced(tree: Tree, start: int, shortest: float) -> list[int]:
    """Bones that lie apart and have flesh enough beyond them. A limb may start close to its parent."""
    chosen, nearest = [start], {start: start}
    for bone in tree.below(start)[1:]:
        above, siblings = nearest[tree.parent[bone]], tree.children[tree.parent[bone]]
        is_branch = len(siblings) > 1 and tree.reach[bone] > 2.2 * shortest
        is_apart = norm(tree.heads[bone] - tree.heads[above]) > shortest and tree.reach[bone] > shortest
        # Ears, jaws and toes sit side by side on their parent, and belong to its shape.
        is_detail = len(siblings) > 1 and not is_branch
        nearest[bone] = bone if is_branch or (is_apart and not is_detail) else above
        chosen += [bone] * (nearest[bone] == bone)
    return chosen


def plain_part(tree: Tree, bone: int, bones: list[int], lateral: Floats) -> Part:
    following = [each for each in tree.below(bone)[1:] if each in bones]
    nearest = [each for each in following if not set(tree.path_to(each)[:-1]) & set(following)]
    # Between two legs and a tail, it carries on along the middle.
    end = min(
        (tree.heads[each] for each in nearest),
        key=lambda place: abs((place - tree.heads[bone]) @ lateral) - 0.1 * norm(place - tree.heads[bone]),
        default=tree.tip[bone],
    )
    way = normalized(end - tree.heads[bone]) if norm(end - tree.heads[bone]) else tree.rig.rest[bone, :3, 1]
    carried = len(tree.flesh_of(tree.below(bone))) / len(tree.points)
    swing = float(np.interp(carried, (0.1, 0.4), (35, 18)))  # A back is stiffer than a tail.
    return Part("", ball(way, np.cross(lateral, way), way, (-swing, swing), (-swing, swing), (-15, 15)), end)


def _fold_of(tree: Tree, pair: Pair, pairs: list[Pair]) -> Floats:
    """Four-legged animals fold the lower part of a foreleg forwards, and of a hind leg backwards."""
    places = np.array([tree.heads[[chain[0] for chain in each.chains]].mean(axis=0) for each in pairs])
    outward = places[[each is pair for each in pairs]][0] - places.mean(axis=0)
    return outward if norm(outward) > 0.02 * tree.size else Y


def _limb(tree: Tree, bones: list[int], parts: dict[int, Part], fold: Floats) -> dict[int, Part]:
    """A ball at the trunk, and then hinges that zigzag."""
    limb: dict[int, Part] = {}
    upper = fold
    for index, bone in enumerate(bones):
        end = tree.heads[bones[index + 1]] if bone != bones[-1] else tree.tip[bone]
        way = normalized(end - tree.heads[bone])
        if not index:
            joint = ball(way, fold, way, (-70, 70), (-45, 45), (-25, 25))
        else:
            at_rest = np.degrees(angle_between(upper, way))
            if bone == bones[-1] and index > 1:
                joint = ball(way, fold, way, (-60, 60), (-20, 20))
            else:
                joint = hinge(
                    upper, way, way if at_rest > 20 else fold, (0, min(max(at_rest + 60, 135), 150))
                )
            fold = -joint.child_frame[:, 2]
        limb[bone], upper = Part("", joint, end, shape=parts[bone].shape), way
    return limb
