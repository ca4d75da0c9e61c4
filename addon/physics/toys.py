"""Adding the playground's toys to the scene: a mannequin, crates, a ramp, rubble, a cannon and a platform."""

from typing import Any

from mathutils import Matrix, Vector

from ...core.geometry.human.skeleton import SKELETON
from ...core.physics.locomotion import mannequin
from ...core.session.playground import models
from ...core.session.playground.settings import ToySettings
from ..scene import baked_objects, coordinates, objects, records

_KIND = "toy"
_SHOTS_PER_CANNON = 4
_CANNON_ELEVATION = 0.14  # radians
_FRICTION = 0.9  # of the toys that are colliders
_MANNEQUIN_MASS = 70  # kg
_CRATE_MASS = 4.0  # kg
_BALL_MASS = 2.0  # kg
_CRATE_SPACING = 1.08  # crate widths
_PYRAMID = (0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (2, 0)  # each crate's row and column
MOVABLE = "RAMP", "RUBBLE", "CANNON", "PLATFORM"


def kind_of(target: Any) -> str:
    """Return the kind of toy that an object is, such as "RAMP", or "" if it is none."""
    return records.read(target)["toy"] if records.is_a(target, _KIND) else ""


def in_scene(context: Any, *kinds: str) -> list[Any]:
    """Return the visible toys of these kinds, in the order of their names."""
    toys = (toy for toy in context.view_layer.objects if kind_of(toy) in kinds and toy.visible_get())
    return sorted(toys, key=lambda toy: toy.name)


def add(context: Any, kind: str, ground: Matrix, parent: Any = None) -> Any:
    """Return a new, selected toy that stands at the matrix `ground`.

    A mannequin and crates take no `parent`. For the other kinds, `ground` is relative to it. Crates come as a
    pyramid, of which the top one is returned. A cannon comes with its shots, and a platform with an apple and
    a ball.
    """
    units = coordinates.units_per_metre(context.scene)

    def above_ground(height: float, sideways: float = 0) -> Any:
        """Return `ground` moved along its own Z and X, by distances in metres."""
        return ground @ Matrix.Translation((sideways * units, 0, height * units))

    if kind == "MANNEQUIN":
        name = ToySettings.declared()["toy"].choices[kind]
        toy = baked_objects.add_rigged(context, name, mannequin.model(), SKELETON)
        toy.ridgelift_mass = _MANNEQUIN_MASS
        toy.matrix_basis = ground
        (skin,) = toy.children
        skin.ridgelift.collides = "AUTO"
    elif kind == "CRATES":
        for row, column in _PYRAMID:
            toy = _add_prop(context, "CRATE", "BOX", _CRATE_MASS)
            sideways = _CRATE_SPACING * models.CRATE_SIDE * (column + row / 2 - 1)
            toy.matrix_basis = above_ground((row + 0.5) * models.CRATE_SIDE, sideways)
    else:
        toy = add_piece(context, kind)
        toy.parent = parent
        toy.matrix_basis = ground
        toy.ridgelift.collides = "NEVER" if kind == "CANNON" else "AUTO"
        toy.ridgelift_friction = _FRICTION
    if kind == "CANNON":
        toy.matrix_basis = above_ground(models.WHEEL_RADIUS) @ Matrix.Rotation(_CANNON_ELEVATION, 4, "X")
        for _ in range(_SHOTS_PER_CANNON):
            _add_prop(context, "SHOT", "CAPSULE", models.SHOT_MASS).parent = toy
    elif kind == "PLATFORM":
        toy.matrix_basis = above_ground(models.PLATFORM_HEIGHT)
        apple = add_piece(context, "APPLE")
        apple.parent = toy
        apple.location = Vector((1, 1, models.APPLE_RADIUS)) * units
        ball = _add_prop(context, "BALL", "SPHERE", _BALL_MASS)
        ball.matrix_basis = above_ground(models.PLATFORM_HEIGHT + models.BALL_RADIUS)
    objects.select_only(context, [toy])
    return toy


def add_piece(context: Any, kind: str) -> Any:
    """Return a new mesh object at the origin, with the model of this kind of toy and no physics settings."""
    units = coordinates.units_per_metre(context.scene)
    name = "Banana" if kind == "SHOT" else kind.title()
    piece = baked_objects.add_model(context, name, models.model(kind), units)
    records.write(piece, _KIND, toy=kind)
    return piece


def _add_prop(context: Any, kind: str, shape: str, mass: float) -> Any:
    """Return a new toy that is simulated as a rigid body, with this collision shape and mass in kg."""
    prop = add_piece(context, kind)
    prop.ridgelift_prop = shape
    prop.ridgelift_mass = mass
    prop.ridgelift.collides = "AUTO"
    return prop
