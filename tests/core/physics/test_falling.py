"""How a limp doll ends up, when it is let go standing."""

import numpy as np
import pytest

from benchmarks.falls import Run, actor, ground
from ridgelift.core.physics.skeleton import ragdoll as dolls
from tests.characters import DOG, PERSON
from tests.dolls import rig_of

# Short thighs on long shins leave the hips high when the knees reach their limits.
HIGH_KNEED = PERSON | {
    f"{bone}.{side}": (PERSON[f"{bone}.{side}"][0], (x, *head), (x, *tail), radius)
    for side, x in (("L", 0.1), ("R", -0.1))
    for bone, head, tail, radius in (
        ("thigh", (0, 0.93), (-0.01, 0.6), 0.07),
        ("shin", (-0.01, 0.6), (0.01, 0.08), 0.05),
    )
}


@pytest.mark.parametrize("bones", [HIGH_KNEED, DOG], ids=["person", "dog"])
def test_it_ends_lying_and_not_propped_on_its_limbs(bones):
    doll = dolls.of_rig(rig_of(bones), {})
    run = Run.of([actor(doll, doll.rest, 6)], ground()[0])
    assert run.centres[-1, 0, 2] < 0.19
    assert run.jitter[-6:].max() < 0.002


def test_face_bones_that_pivot_far_outside_the_skin_are_no_limbs():
    bones = dict(PERSON)
    for name, x, y in ("a", 1, 1.5), ("b", -1, 1.5), ("c", 0.3, -2), ("d", -0.3, -2):
        bones[name] = "skull", (x, y, 0), (x, y, 0.1), 0
        bones[f"{name} skin"] = name, (x / 20, -0.08, 1.65), (x / 20, -0.09, 1.66), 0.005
    rig = rig_of(bones)
    rig.is_weighted[:] = True
    plain, faced = dolls.of_rig(rig_of(PERSON), {}), dolls.of_rig(rig, {})
    assert (faced.names, faced.roles) == (plain.names, plain.roles)


def test_legs_beside_a_trunk_hang_on_it_and_not_on_the_arms():
    bones = {
        "root": (None, (0, 0, 0), (0, 0, 0.18), 0),
        "leg.L": ("root", (0.08, 0, 0.28), (0.08, 0, 0), 0.06),
        "leg.R": ("root", (-0.08, 0, 0.28), (-0.08, 0, 0), 0.06),
        "trunk": ("root", (0, 0, 0.28), (0, 0, 0.45), 0.04),
        "arm.L": ("trunk", (0.1, 0, 0.35), (0.4, 0, 0.35), 0.07),
        "arm.R": ("trunk", (-0.1, 0, 0.35), (-0.4, 0, 0.35), 0.07),
        "head": ("trunk", (0, 0, 0.45), (0, 0, 0.8), 0.2),
    }
    doll = dolls.of_rig(rig_of(bones), {})
    assert doll.names[0] == "trunk"
    assert np.equal(doll.parents[1:], 0).all()
