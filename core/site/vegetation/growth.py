"""Growing a tree: its trunk, and the place of each limb and bough on it. Angles are in degrees."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from .boughs import LIMB_LENGTH, Limb
from .catalog import TreeModel
from .parts import Part, heading, wood
from .pictures import Random, rgb
from .species import DEAD, HABITS, Habit

_GOLDEN_ANGLE = 137.5
_BREAST_HEIGHT = 1.3  # metres
_ROOT_DEPTH = 0.045  # of the height, by which a trunk goes on under the ground, for slopes
_FOOT_RINGS = np.array([0.0, 0.6, 1.4, 2.8, 5.5])  # their heights, in trunk radii
_UPPER_RINGS = 9
_STAIN = np.array([0.3, 0.25, 0.3])  # the most by which damp and algae darken each channel of the bark
_FLARE, _BUTTRESSES, _FLARE_HEIGHT = 0.52, 0.5, 1.55  # of the radius, by which the foot widens; and in radii
_TAPERS = {"whorls": 0.8, "limbs": 1.05}  # the exponent of a trunk's profile
_SWEEPS = {"whorls": 0.002, "limbs": 0.011}  # of the height, by which a trunk wanders
_WIND_LEAN = 0.2  # of the height, by which a stunted tree's top is pushed along +X
_WINDWARD = 0.22  # the relative length of its branches on the other side
_SNAG = 0.86  # A dead tree has broken off at this fraction of its height.
_WHORLS, _WHORL_SPACINGS = 46, (0.24, 0.56)  # on a tree, and the least and most metres between them
_BOUGHS_PER_WHORL = {"Spruce": 6, "Fir": 5, "Pine": 4, "Larch": 4, "Birch": 2, "Beech": 2}
_MISSING = 0.08  # the fraction of the boughs that have been lost
_MIN_BOUGH = 0.3  # metres
_SNOW_LOAD = 11.0  # degrees, by which snow bends the boughs of evergreens down
_DEAD_SPACING, _LOWEST_DEAD = 0.14, 1.4  # metres, of the dead branches under a conifer's crown


class Placement(NamedTuple):
    """One copy of a part in a tree."""

    part: str
    position: Floats
    yaw: float
    pitch: float
    roll: float
    scale: float

    def euler(self) -> Floats:
        """Return the rotation as XYZ Euler angles in radians."""
        return np.radians([self.roll, -self.pitch, self.yaw])

    def matrix(self) -> Floats:
        """Return the 3 x 3 matrix that rotates and scales the part."""
        x, y, z = heading(self.yaw + np.array([0, 90, 0]), (self.pitch, 0, self.pitch + 90))
        cos, sin = np.cos(np.radians(self.roll)), np.sin(np.radians(self.roll))
        return self.scale * np.column_stack([x, cos * y + sin * z, cos * z - sin * y])


def bough_name(habit: str, variant: int) -> str:
    """Return the name of the part that is one of a habit's boughs."""
    return f"{habit} Bough {variant + 1}"


class Tree:
    """One tree as it grows. The same seed gives the same wood in every season."""

    def __init__(self, model: TreeModel, has_snow: bool, random: Random) -> None:
        self.model = model
        self.habit: Habit = HABITS[model.species]
        self.foliage = DEAD if model.form == "DEAD" else model.species  # the habit of its boughs
        self.build = "limbs" if self.habit.crown.limbs and model.form != "YOUNG" else "whorls"
        self._random = random
        self._load = _SNOW_LOAD * (has_snow and "WINTER" in HABITS[self.foliage].colors)
        self._phases = random.uniform(0, 2 * np.pi, (3, 2))
        self._top = model.height * (_SNAG if model.form == "DEAD" else 0.97)

    def centre_at(self, heights: Floats | float) -> Floats:
        """Return the points of the trunk's centre line at these heights."""
        fractions = np.maximum(heights, 0)[..., None] / self.model.height
        is_stunted = self.model.form == "STUNTED"
        sweep = _SWEEPS["limbs" if self.habit.crown.limbs else "whorls"] + 0.02 * is_stunted
        waves = sum(
            (np.sin(rate * fractions + phases) - np.sin(phases)) * 5 / rate
            for rate, phases in zip((5, 13), self._phases, strict=False)
        )
        offsets = self.model.height * (sweep * waves + is_stunted * _WIND_LEAN * fractions**1.5 * (1, 0))
        return np.concatenate([offsets, np.asarray(heights)[..., None]], axis=-1)

    def trunks(self) -> tuple[Part, Part]:
        """Return the trunk, which tapers from a foot with buttresses, in full and reduced."""
        model = self.model
        foot = model.trunk_radius * _FOOT_RINGS
        upper = foot[-1] + (self._top - foot[-1]) * np.linspace(0, 1, _UPPER_RINGS + 1)[1:] ** 1.25
        heights = np.concatenate([[-_ROOT_DEPTH * model.height], foot, upper])
        remaining = (model.height - heights) / (model.height - _BREAST_HEIGHT)
        profile = model.trunk_radius * np.minimum(remaining, 1.05) ** _TAPERS[self.build]
        sides = 12 if model.trunk_radius > 0.1 else 6
        lobes = self._random.random(sides) * (np.arange(sides) % 2) * 2
        flare = np.exp(-np.maximum(heights / model.trunk_radius, -0.6) / _FLARE_HEIGHT)[:, None]
        bumps = self._random.normal(1, 0.035, (len(heights), sides))
        radii = profile[:, None] * (bumps + flare * (_FLARE + _BUTTRESSES * lobes))
        skin = HABITS[self.foliage]
        stops = np.array([rgb(code) for code in skin.bark_tints])
        levels = np.array([0.01, 0.25 if skin.bark == "plates" else 0.12, 0.6]) * model.height
        tints = np.column_stack([np.interp(heights, levels, channel) for channel in stops.T])
        line = self.centre_at(heights)
        kept = [0, 4, 7, 10, 12, -1]
        full = wood(line, radii, sides, skin.bark, tints)
        stains = 1 - self._random.random((len(full.tints), 1)) ** 2 * _STAIN
        reduced = wood(line[kept], radii[kept].mean(axis=1), 5, skin.bark, tints[kept])
        return full._replace(tints=full.tints * stains), reduced

    def branches(self, limbs: Mapping[str, Sequence[tuple[str, Limb]]]) -> list[Placement]:
        """Return the tree's limbs and boughs. `limbs` are the named variants for each habit."""
        crown = self._limbs(limbs[self.foliage]) if self.build == "limbs" else self._whorls()
        return [*crown, *self._leader(), *self._dead_branches()]

    def _reach(self, fraction: float, yaw: float) -> float:
        """Return the crown's radius in one direction, this fraction of the way up it."""
        outline = self.habit.crown.outline
        radius = self.model.crown_radius * np.interp(fraction, np.linspace(0, 1, len(outline)), outline)
        first, second = self._phases[-1]
        radius *= (
            1 + 0.12 * np.sin(np.radians(yaw) + 7 * fraction + first) + 0.07 * np.sin(23 * fraction + second)
        )
        if self.model.form == "STUNTED":
            radius *= np.interp(
                np.cos(np.radians(yaw)) + 0.9 * (0.4 - fraction), (-0.5, 0.9), (_WINDWARD, 1.1)
            )
        return float(radius)

    def _bough(self, habit: str, position: Floats, yaw: float, pitch: float, length: float) -> Placement:
        """Return a bough of this length, which is one of the variants that need the least scaling."""
        lengths = np.array(HABITS[habit].bough.lengths)
        misfits = np.abs(np.log(lengths / length)) + self._random.uniform(0, 0.3, len(lengths))
        variant = int(misfits.argmin())
        pitch -= self._load * (habit != DEAD) * min(length, 1)
        roll = self._random.normal(0, 9)
        return Placement(bough_name(habit, variant), position, yaw, pitch, roll, length / lengths[variant])

    def _whorls(self) -> list[Placement]:
        """Return rings of boughs, which hang lower and grow longer down the trunk."""
        model, random = self.model, self._random
        spacing = float(np.clip(model.height / _WHORLS, *_WHORL_SPACINGS))
        count = _BOUGHS_PER_WHORL[model.species]
        low, high = HABITS[self.foliage].crown.pitches
        missing = 0.45 if model.form == "DEAD" else _MISSING
        boughs = []
        level = model.crown_base
        while level < self._top - spacing / 2:
            fraction = (level - model.crown_base) / (model.height - model.crown_base)
            for yaw in (
                random.uniform(0, 360) + (np.arange(count) + random.normal(0, 0.2, count)) * 360 / count
            ):
                length = max(self._reach(fraction, yaw) * random.uniform(0.68, 1.15), _MIN_BOUGH)
                youth = 14 * (model.form == "YOUNG") * (1 - fraction) * (low < 0)
                pitch = low + (high - low) * fraction**1.7 + youth + random.normal(0, 5)
                if self.habit.crown.limbs:
                    pitch *= 0.9
                position = self.centre_at(min(level + random.normal(0, 0.2 * spacing), self._top))
                if random.random() > missing:
                    boughs.append(self._bough(self.foliage, position, yaw, pitch, length))
            level += spacing * random.uniform(0.8, 1.2) * (1.1 - 0.4 * fraction**2)
        return boughs

    def _limbs(self, variants: Sequence[tuple[str, Limb]]) -> list[Placement]:
        """Return limbs that rise from the trunk to just inside the crown's outline, with their boughs."""
        model, random, crown = self.model, self._random, self.habit.crown
        bough_length = min(self.habit.bough.lengths[0], 0.55 * model.crown_radius)
        depth = model.height - model.crown_base
        count = round(crown.limbs * min(0.3 + depth / 16, 1.15) * (0.55 if model.form == "DEAD" else 1))
        placements = []
        for number in range(count):
            fraction = ((number + random.random()) / count) ** 0.85
            yaw = number * _GOLDEN_ANGLE + random.normal(0, 20)
            reach = max(self._reach(fraction, yaw) * random.uniform(0.8, 1.15) - bough_length / 2, 0.4)
            end = model.crown_base + (self._top - model.crown_base - bough_length / 4) * (
                0.1 + 0.9 * fraction
            )
            rise = reach * np.tan(np.radians(np.interp(fraction, (0, 1), crown.pitches)))
            rise = min(rise, end - 0.85 * model.crown_base)
            name, limb = variants[random.integers(len(variants))]
            length = float(np.hypot(reach, rise))
            pitch = float(np.degrees(np.arctan2(rise, reach)))
            root = self.centre_at(end - rise)
            placement = Placement(name, root, yaw, pitch, random.normal(0, 18), length / LIMB_LENGTH)
            placements += [placement, *self._boughs_on(limb, placement, bough_length)]
        return placements

    def _boughs_on(self, limb: Limb, placement: Placement, length: float) -> list[Placement]:
        """Return the boughs of a limb, which spread out more level than it. A longer limb has more."""
        random, matrix = self._random, placement.matrix()
        count = round(2 + 4.2 * placement.scale * LIMB_LENGTH / length) // (3 if self.foliage == DEAD else 1)
        boughs = []
        for number, (anchor, direction) in enumerate(
            zip(limb.anchors[:count], limb.directions, strict=False)
        ):
            x, y, z = matrix @ direction / placement.scale
            yaw = np.degrees(np.arctan2(y, x)) + (number > 3) * (-1) ** number * random.uniform(35, 95)
            pitch = 0.45 * np.degrees(np.arcsin(z)) + random.normal(0, 12)
            position = placement.position + matrix @ anchor
            boughs.append(
                self._bough(self.foliage, position, yaw, pitch, length * random.uniform(0.65, 1.15))
            )
        return boughs

    def _leader(self) -> list[Placement]:
        """Return the upright shoots that end the trunk of a living tree."""
        if self.model.form == "DEAD":
            return []
        length = min(
            self.habit.bough.lengths[-1] * (1.5 if self.build == "limbs" else 1), self.model.height / 7
        )
        root = self.centre_at(self._top - length / 3)
        pitch = 50 if self.build == "limbs" else 86 + self._load / 2
        return [self._bough(self.foliage, root, yaw, pitch, length) for yaw in (0, 120, 240)]

    def _dead_branches(self) -> list[Placement]:
        """Return the stubs and dead branches that a conifer keeps under its crown."""
        model, random = self.model, self._random
        spacing = _DEAD_SPACING * (4 if self.habit.crown.limbs else 1)
        if model.species in ("Birch", "Beech"):
            return []
        branches = []
        for height in np.arange(_LOWEST_DEAD, model.crown_base + 0.5, spacing):
            longest = model.crown_radius * (0.25 + 0.5 * height / model.crown_base)
            length = max(longest * random.random() ** 0.8, _MIN_BOUGH)
            yaw, pitch = random.uniform(0, 360), random.normal(-8, 9)
            branches.append(self._bough(DEAD, self.centre_at(height), yaw, pitch, length))
        return branches
