"""The playground's toys, as objects of the scene."""

from typing import Any

from mathutils import Matrix, Vector

from ...core.physics.locomotion import mannequin
from ...core.session.playground import models
from ...core.session.playground.settings import ToySettings
from ..scene import baked_objects, coordinates, objects, records

_KIND = "toy"
_SHOTS = 4
MOVABLE = "RAMP", "RUBBLE", "CANNON", "PLATFORM"


def kind_of(target: Any) -> str:
    return records.read(target)["toy"] if records.is_a(target, _KIND) else ""


def in_scene(context: Any, *kinds: str) -> list[Any]:
    found = (each for each in context.view_layer.objects if kind_of(each) in kinds and each.visible_get())
    return sorted(found, key=lambda each: each.name)


def add(context: Any, kind: str, ground: Matrix, carrier: Any = None) -> Any:
    """Standing at this matrix, which is in the carrier's axes if there is one."""
    units, name = coordinates.units_per_metre(context.scene), ToySettings.declared()["toy"].choices[kind]

    def up(metres: float, aside: float = 0) -> Any:
        return ground @ Matrix.Translation((aside * units, 0, metres * units))

    if kind == "MANNEQUIN":
        added = baked_objects.add_rigged(context, name, mannequin.model(), mannequin.SKELETON)
        added.ridgelift_mass, added.matrix_basis, added.children[0].ridgelift.collides = 70, ground, "AUTO"
        added.children[0].data.shade_smooth()
    elif kind == "CRATES":
        for row, column in (0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (2, 0):
            added = _add_prop(context, "CRATE", "BOX", 4.0)
            added.matrix_basis = up((row + 0.5) * models.CRATE, 1.08 * models.CRATE * (column + row / 2 - 1))
    else:
        added = add_piece(context, kind)
        added.parent, added.ridgelift.collides = carrier, "NEVER" if kind == "CANNON" else "AUTO"
        added.matrix_basis, added.ridgelift_friction = ground, 0.9
    if kind == "CANNON":
        added.matrix_basis = up(models.WHEEL) @ Matrix.Rotation(0.14, 4, "X")
        for _ in range(_SHOTS):
            _add_prop(context, "SHOT", "CAPSULE", models.SHOT_MASS).parent = added
    elif kind == "PLATFORM":
        added.matrix_basis, apple = up(models.PLATFORM_HEIGHT), add_piece(context, "APPLE")
        apple.parent, apple.location = added, Vector((1, 1, models.APPLE)) * units
        ball = _add_prop(context, "BALL", "SPHERE", 2.0)
        ball.matrix_basis = up(models.PLATFORM_HEIGHT + models.BALL)
    objects.select_only(context, [added])
    return added


def add_piece(context: Any, kind: str) -> Any:
    units = coordinates.units_per_metre(context.scene)
    added = baked_objects.add_model(
        context, "Banana" if kind == "SHOT" else kind.title(), models.model(kind), units
    )
    records.write(added, _KIND, toy=kind)
    return added


def _add_prop(context: Any, kind: str, shape: str, mass: float) -> Any:
    added = add_piece(context, kind)
    added.ridgelift_prop, added.ridgelift_mass, added.ridgelift.collides = shape, mass, "AUTO"
    return added
