"""Generated skeletons and skins, for tests with and without Blender. They face -Y."""

import numpy as np

# A bone's parent, head, tail and radius.
_TRUNK = {
    "hips": (None, (0, 0, 0.95), (0, 0, 1.08), 0.13),
    "belly": ("hips", (0, 0, 1.08), (0, 0, 1.25), 0.12),
    "ribs": ("belly", (0, 0, 1.25), (0, 0, 1.48), 0.13),
    "neck": ("ribs", (0, 0, 1.48), (0, 0, 1.57), 0.05),
    "skull": ("neck", (0, 0, 1.57), (0, 0, 1.77), 0.09),
}
_LIMBS = {
    "thigh": ("hips", (0.1, 0, 0.93), (0.1, -0.01, 0.51), 0.07),
    "shin": ("thigh", (0.1, -0.01, 0.51), (0.1, 0.01, 0.08), 0.05),
    "foot": ("shin", (0.1, 0.01, 0.08), (0.1, -0.17, 0.04), 0.04),
    "collar": ("ribs", (0.03, 0, 1.44), (0.19, 0, 1.44), 0.045),
    "arm": ("collar", (0.19, 0, 1.44), (0.48, 0.01, 1.44), 0.045),
    "forearm": ("arm", (0.48, 0.01, 1.44), (0.75, 0, 1.44), 0.038),
    "hand": ("forearm", (0.75, 0, 1.44), (0.85, 0, 1.44), 0.03),
    "finger": ("hand", (0.85, 0, 1.44), (0.93, 0, 1.44), 0.012),
    "thumb": ("hand", (0.78, -0.03, 1.44), (0.82, -0.07, 1.44), 0.012),
}


def mirrored(trunk, limbs):
    bones = dict(trunk)
    for side, sign in (("L", 1), ("R", -1)):
        for name, (parent, head, tail, radius) in limbs.items():
            parent = f"{parent}.{side}" if parent in limbs else parent
            bones[f"{name}.{side}"] = (
                parent,
                np.multiply(head, (sign, 1, 1)),
                np.multiply(tail, (sign, 1, 1)),
                radius,
            )
    return bones


PERSON = mirrored(_TRUNK, _LIMBS)


def _squat(place):
    """Legs of half the length, and a head of twice the size."""
    x, y, z = place
    return x, y, np.interp(z, (0, 0.08, 0.93, 1.57, 1.77), (0, 0.08, 0.48, 0.98, 1.33))


TODDLER = {
    name: (parent, _squat(head), _squat(tail), radius * (2 if name == "skull" else 1.15))
    for name, (parent, head, tail, radius) in PERSON.items()
}
DOG = mirrored(
    {
        "rump": (None, (0, 0.3, 0.5), (0, 0, 0.5), 0.1),
        "ribs": ("rump", (0, 0, 0.5), (0, -0.3, 0.5), 0.12),
        "neck": ("ribs", (0, -0.3, 0.5), (0, -0.42, 0.62), 0.06),
        "skull": ("neck", (0, -0.42, 0.62), (0, -0.62, 0.6), 0.07),
        "tail": ("rump", (0, 0.36, 0.52), (0, 0.55, 0.5), 0.025),
        "tip": ("tail", (0, 0.55, 0.5), (0, 0.72, 0.42), 0.02),
    },
    {
        "arm": ("ribs", (0.09, -0.24, 0.44), (0.09, -0.24, 0.23), 0.035),
        "forearm": ("arm", (0.09, -0.24, 0.23), (0.09, -0.24, 0.02), 0.025),
        "thigh": ("rump", (0.09, 0.27, 0.45), (0.09, 0.27, 0.23), 0.045),
        "shin": ("thigh", (0.09, 0.27, 0.23), (0.09, 0.27, 0.02), 0.025),
    },
)


def axes_of(head, tail):
    y = np.subtract(tail, head) / np.linalg.norm(np.subtract(tail, head))
    x = np.cross(y, (0.3, 0.5, 0.8))
    x /= np.linalg.norm(x)
    return np.column_stack([x, y, np.cross(x, y)])


def tubes(bones, rings=5, sides=8):
    """Vertices, quads, and each vertex's bone."""
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    circle = np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)])
    grid = np.arange(rings * sides).reshape(rings, sides)
    quads = np.stack([grid[:-1], grid[1:], np.roll(grid[1:], -1, 1), np.roll(grid[:-1], -1, 1)], -1).reshape(
        -1, 4
    )
    vertices = [
        np.linspace(head, tail, rings)[:, None] + radius * circle @ axes_of(head, tail).T
        for _, head, tail, radius in bones.values()
    ]
    faces = [quads + number * grid.size for number in range(len(bones))]
    return np.reshape(vertices, (-1, 3)), np.vstack(faces), np.repeat(range(len(bones)), grid.size)


def chain(name, parent, start, end, count, radius):
    """Return a straight run of bones, which are named from `name`.0 on."""
    joints = np.linspace(start, end, count + 1)
    parents = [parent, *(f"{name}.{index}" for index in range(count))]
    return {f"{name}.{index}": (parents[index], *joints[index : index + 2], radius) for index in range(count)}


PONYTAIL = chain("hair", "skull", (0, 0.09, 1.72), (0, 0.3, 1.3), 5, 0.025)
TAIL = chain("tail", "hips", (0, 0.12, 0.98), (0, 0.8, 0.85), 6, 0.03)
