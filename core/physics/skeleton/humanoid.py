"""Recognising a human figure by its structure, and giving it human masses and joints.

Masses are de Leva's (1996) for men, in per cent.
Ranges are clinical ones, narrowed where a doll looked boneless.
"""

from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np

from ...geometry.transforms import Y, angle_between, axes_along, norm, normalized, rotation_between
from ...runtime.arrays import Floats
from .limbs import Joint, Pair, Part, across, ball, hinge, joints_of, pairs_of
from .rig import Tree
from .settings import Range

_TRUNK = (
    ("Pelvis", 11.17, (0.095, 0.062)),
    ("Abdomen", 16.33, (0.085, 0.06)),
    ("Chest", 15.96, (0.095, 0.066)),
)
_LEG = ("Thigh", 14.16, (0.044, 0.044)), ("Shin", 4.33, (0.03, 0.03)), ("Foot", 1.37, (0.027, 0.02))
_ARM = ("Upper Arm", 2.71, (0.027, 0.027)), ("Forearm", 1.62, (0.022, 0.022)), ("Hand", 0.61, (0.024, 0.013))
_NECK, _HEAD = 1.2, 5.74


@dataclass(frozen=True)
class Humanoid:
    parts: dict[int, Part]
    axes: Floats  # columns: its right, forward and up


def recognise(tree: Tree) -> Humanoid | None:
    """Two legs that carry on the line of a spine, with two arms at its other end."""
    pairs = [pair for pair in pairs_of(tree) if len(pair.chains[0]) > 1 or pair.length > 0.25 * tree.size]
    plans = [(_uprightness(tree, legs, arms), legs, arms) for legs, arms in permutations(pairs[:4], 2)]
    # Of arms and wings, the arms have more bones.
    upright = [
        (
            round(score / tree.size, 1),
            len(tree.below(arms.chains[0][0])),
            -len(tree.path_to(legs.fork)),
            number,
        )
        for number, (score, legs, arms) in enumerate(plans)
        if score > 0.75 * legs.length
    ]
    if not upright:
        return None
    _, legs, arms = plans[max(upright)[-1]]
    leg_bones = [_three_joints(tree, chain, 1.0, 0.5) for chain in legs.chains]
    arm_bones = [_three_joints(tree, chain, 0.92, 0.65) for chain in arms.chains]
    hips, shoulders = (
        tree.heads[[each[0] for each in bones]].mean(axis=0) for bones in (leg_bones, arm_bones)
    )
    up = (
        normalized(shoulders - hips)
        if len(leg_bones[0]) < 3
        else normalized(shoulders - tree.heads[[each[2] for each in leg_bones]].mean(axis=0))
    )
    forward = _forward(tree, leg_bones, normalized(np.cross(up, across(tree, legs))))
    axes = np.column_stack([np.cross(forward, up), forward, up])

    parts = _trunk(tree, legs, arms, hips, shoulders, axes)
    for pair, bones, build in ((legs, leg_bones, _leg), (arms, arm_bones, _arm)):
        first_is_right = across(tree, pair) @ axes[:, 0] > 0
        for limb, is_right in zip(bones, (first_is_right, not first_is_right), strict=True):
            parts |= build(tree, limb, axes, 1 if is_right else -1)
    return Humanoid(parts, axes)


def _uprightness(tree: Tree, legs: Pair, arms: Pair) -> float:
    """How far the legs reach on along the spine."""
    hips, shoulders = (tree.heads[[chain[0] for chain in pair.chains]].mean(axis=0) for pair in (legs, arms))
    return float((legs.middle - hips) @ normalized(hips - shoulders))


def _three_joints(tree: Tree, chain: list[int], lower: float, last: float) -> list[int]:
    """Hip, knee and ankle, or their like, by the lengths of the second and third parts over the first.

    That passes over collar bones, twist bones and fingers.
    """
    tip = tree.tip[chain[0]]

    def misfit(bones: tuple[int, ...]) -> float:
        first, second, third = (
            np.linalg.norm(np.diff([*tree.heads[list(bones)], tip], axis=0), axis=1) + 1e-9 * tree.size
        )
        skipped = norm(tree.heads[bones[0]] - tree.heads[chain[0]]) / (first + second)
        return (
            3 * np.log(second / first / lower) ** 2
            + 0.5 * np.log(2 * third / (first + second) / last) ** 2
            + 8 * max(skipped - 0.35, 0) ** 2
            + 0.1 * skipped
        )

    return list(min(combinations(chain[:12], 3), key=misfit, default=chain))


def _forward(tree: Tree, legs: list[list[int]], guess: Floats) -> Floats:
    """Toes point forward, and so do knees. Failing both, it faces -Y, as Blender's figures do."""
    evidence = -0.002 * tree.size * (guess @ Y)
    for bones in legs:
        foot = tree.flesh_of(tree.below(bones[-1]))
        if len(bones) == 3 and len(foot):
            hip, knee, ankle = tree.heads[bones]
            evidence += (foot.mean(axis=0) - ankle) @ guess + 0.5 * (knee - (hip + ankle) / 2) @ guess
    return guess if evidence >= 0 else -guess


def _trunk(
    tree: Tree, legs: Pair, arms: Pair, hips: Floats, shoulders: Floats, axes: Floats
) -> dict[int, Part]:
    _, forward, up = axes.T
    top = tree.fork_of(legs.fork, arms.fork)
    lower, upper = (tree.path_to(fork)[len(tree.path_to(top)) :] for fork in (legs.fork, arms.fork))
    height = {bone: (tree.heads[bone] - hips) @ up / ((shoulders - hips) @ up) for bone in upper}
    # The pelvis may hang from the spine, as it does in many hand-made rigs.
    chosen = [*lower[:1], top]
    for wanted in (0.27, 0.58)[len(lower[:1]) :]:
        above = [bone for bone in upper if height.get(chosen[-1], -0.05) + 0.12 < height[bone] < 1.1]
        if above and (wanted > 0.5 or len(above) > 1):
            chosen.append(
                min(above if wanted > 0.5 else above[:-1], key=lambda bone: abs(height[bone] - wanted))
            )
    rows = {1: [0], 2: [0, 2], 3: [0, 1, 2]}[len(chosen)]
    spare = sum(row[1] for index, row in enumerate(_TRUNK) if index not in rows) / len(rows)
    loose = 1.0 if len(chosen) == 3 else 1.5
    ranges = (-10 * loose, 32 * loose), (-15 * loose, 15 * loose), (-18 * loose, 18 * loose)
    parts = {}
    for bone, row, following in zip(chosen, rows, [*chosen[1:], None], strict=True):
        role, share, girth = _TRUNK[row]
        way, end = (
            (-up, hips) if bone in lower else (up, shoulders if following is None else tree.heads[following])
        )
        parts[bone] = Part(role, ball(way, forward, way, *ranges), end, share + spare, girth, "BOX")
    return parts | _head(tree, arms, [top, *upper], shoulders, axes)


def _head(tree: Tree, arms: Pair, spine: list[int], shoulders: Floats, axes: Floats) -> dict[int, Part]:
    _, forward, up = axes.T
    taken = {*spine, *(chain[0] for chain in arms.chains)}
    starts = [child for bone in spine for child in tree.children[bone] if child not in taken]
    rise = {
        bone: (tree.tip[bone] - shoulders) @ up - norm(np.cross(tree.heads[bone] - shoulders, up))
        for bone in starts
    }
    if not starts or max(rise.values()) < 0.03 * tree.size:
        return {}
    chain = tree.chain_from(max(starts, key=rise.__getitem__))
    flesh = tree.flesh_of(tree.below(chain[0]))
    neck = tree.heads[chain[0]]
    crown = float(((flesh - neck) @ up).max())
    # The skull turns on the last joint that is low in the neck, and still carries much of the flesh.
    low = [
        bone
        for bone in chain
        if (tree.heads[bone] - neck) @ up < 0.55 * crown
        and norm(np.cross(tree.heads[bone] - neck, up)) < 0.3 * crown
        and len(tree.flesh_of(tree.below(bone))) > 0.4 * len(flesh)
    ]
    skull = max(low, key=lambda bone: round((tree.heads[bone] - neck) @ up / crown, 2), default=chain[0])
    end = tree.heads[skull] + up * (crown - (tree.heads[skull] - neck) @ up)
    if norm(tree.heads[skull] - neck) < 0.02 * tree.size:
        joint = ball(up, forward, up, (-45, 50), (-35, 35), (-60, 60))
        return {chain[0]: Part("Head", joint, end, _HEAD + _NECK, (0.048, 0.055))}
    joint = ball(up, forward, up, (-22, 26), (-18, 18), (-30, 30))
    return {
        chain[0]: Part("Neck", joint, tree.heads[skull], _NECK, (0.03, 0.03), "CAPSULE"),
        skull: Part("Head", joint, end, _HEAD, (0.048, 0.055)),
    }


def _outward(limits: Range, sign: int) -> Range:
    return limits if sign > 0 else (-limits[1], -limits[0])


def _leg(tree: Tree, bones: list[int], axes: Floats, sign: int) -> dict[int, Part]:
    _, forward, up = axes.T
    ways = np.diff(joints_of(tree, bones), axis=0)
    joints = [ball(-up, forward, ways[0], (-12, 115), _outward((-20, 45), -sign), (-35, 35))]
    if len(bones) > 1:
        front = rotation_between(-up, ways[0]) @ -forward
        joints.append(hinge(ways[0], ways[1], front, (0, 135)))
    if len(bones) > 2:
        joints.append(ball(forward, up, forward, (-45, 35), (-20, 20)))
    return _limb(tree, bones, joints, _LEG, sign)


def _arm(tree: Tree, bones: list[int], axes: Floats, sign: int) -> dict[int, Part]:
    right, forward, _ = axes.T
    ways = np.diff(joints_of(tree, bones), axis=0)
    joints = [ball(sign * right, forward, ways[0], (-25, 125), _outward((-95, 75), -sign), (-65, 65))]
    if len(bones) > 1:
        joints.append(hinge(ways[0], ways[1], joints[0].child_frame[:, 2], (0, 140)))
        joints[0] = replace(joints[0], child_frame=joints[1].socket)
    if len(bones) > 2:
        # At rest the thumb is on the side that the elbow folds to, and the palm faces down or in.
        palm = -sign * joints[1].child_frame[:, 0]
        neutral = ways[2] if angle_between(ways[1], ways[2]) < 0.6 else ways[1]
        joints.append(Joint(axes_along(neutral, palm), axes_along(ways[2], palm), (-55, 60), (-22, 22)))
    return _limb(tree, bones, joints, _ARM, sign)


def _limb(
    tree: Tree, bones: list[int], joints: list[Joint], table: tuple[tuple[str, float, Range], ...], sign: int
) -> dict[int, Part]:
    """A limb with fewer than three bones keeps the mass of the missing ones in its last."""
    parts = {}
    for index, (bone, joint, end) in enumerate(zip(bones, joints, joints_of(tree, bones)[1:], strict=True)):
        role, share, girth = table[index]
        share += sum(row[1] for row in table[index + 1 :]) if bone == bones[-1] else 0
        shape = "BOX" if index == 2 else "CAPSULE"
        parts[bone] = Part(f"{'Right' if sign > 0 else 'Left'} {role}", joint, end, share, girth, shape)
    return parts
