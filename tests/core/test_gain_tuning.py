import inspect

import numpy as np

from ridgelift.core.physics.locomotion import gains
from tools.tuning.courses import draw_courses
from tools.tuning.gain_table import format_gains, parse_gains, perturbed, to_vector

SOURCE = inspect.getsource(gains)
SHIPPED = parse_gains(SOURCE)


def test_every_gain_is_read_with_its_value():
    in_module = {name: tuple(np.ravel(value)) for name, value in vars(gains).items() if name.isupper()}
    assert in_module == SHIPPED


def test_no_change_prints_the_shipped_file():
    assert format_gains(SOURCE, perturbed(SHIPPED, 0 * to_vector(SHIPPED))) == SOURCE


def test_what_is_printed_is_what_was_scored():
    changed = perturbed(SHIPPED, np.random.default_rng(0).normal(0, 0.5, len(to_vector(SHIPPED))))
    assert changed != SHIPPED
    assert parse_gains(format_gains(SOURCE, changed)) == changed


def test_changes_are_relative_and_make_no_positive_gain_negative():
    table = {"RATE": (20.0,), "PHASE": (0.5, 0.0, 0.1), "OFFSET": (-0.1,)}
    changed = perturbed(table, np.array([0.1, 0, 0.1, -1, 2]))
    assert changed == {"RATE": (22.0,), "PHASE": (0.5, 0.05, 0.0), "OFFSET": (0.1,)}


def test_the_seed_decides_the_courses():
    def numbers(seed):
        courses = draw_courses(np.random.default_rng(seed))
        return [
            (course.speed, course.ground.vertices.sum(), [push.forces.sum() for push in course.pushes])
            for course in courses
        ]

    assert numbers(1) == numbers(1) != numbers(2)
