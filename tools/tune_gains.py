"""Searching for better walking gains with CMA-ES: `python dev.py tune --seed N`.

It prints gains.py with the best values that it found, under their cost and that of the present ones. It
changes no file. On one machine, the same seed gives the same result.

The run that made the shipped gains cannot be replayed: its program, its cost and its seed were not kept. This
tuner starts from that run's result, with a cost of its own that has the same aims.

A stumble is chaotic, so a candidate can win by luck on the courses of the search. Both sets of gains are
therefore also scored on fresh courses. This build of the controller rounds differently from the shipped one,
so run `python dev.py bench walk` and the walking tests before adopting a result.
"""

import inspect
import sys
from collections.abc import Callable

import cma
import numpy as np

from ridgelift.core.physics.locomotion import gains as shipped_gains

from .environment import say
from .tuning.adjustable_gains import AdjustableGains
from .tuning.courses import Course, Score, draw_courses, score
from .tuning.gain_table import GainTable, format_gains, parse_gains, perturbed, to_vector

_INITIAL_STEP = 0.05  # the standard deviation of the first changes, as a fraction of each gain


def search(
    start: GainTable, evaluate: Callable[[GainTable], Score], seed: int, generations: int, population: int
) -> GainTable:
    """Return the gains of least cost, among `start` and all that CMA-ES tries. `seed` must not be 0."""
    options = {"seed": seed, "popsize": population, "verbose": -9, "verb_log": 0}
    strategy = cma.CMAEvolutionStrategy(np.zeros_like(to_vector(start)), _INITIAL_STEP, options)
    best = start
    best_score = evaluate(start)
    say(f"the present gains cost {best_score}")
    for generation in range(1, generations + 1):
        changes = strategy.ask()
        candidates = [perturbed(start, change) for change in changes]
        scores = [evaluate(candidate) for candidate in candidates]
        strategy.tell(changes, [result.cost for result in scores])
        if min(scores) < best_score:
            best_score = min(scores)
            best = candidates[scores.index(best_score)]
        say(
            f"generation {generation} of {generations} cost {min(scores)} to {max(scores)}; best {best_score}"
        )
    return best


def main(seed: int, generations: int, population: int) -> None:
    """Tune the gains, and print the result."""
    source = inspect.getsource(shipped_gains)
    present = parse_gains(source)
    controller = AdjustableGains(present)
    random = np.random.default_rng(seed)
    search_courses = draw_courses(random)
    fresh_courses = draw_courses(random)

    def evaluate(gains: GainTable, courses: list[Course] = search_courses) -> Score:
        controller.assign(gains)
        return score(courses)

    search_seed = int(random.integers(1, 2**31))  # For a seed of 0, cma would use the time.
    best = search(present, evaluate, search_seed, generations, population)
    print(f"# python dev.py tune --seed {seed} --generations {generations} --population {population}")
    for label, courses in (("courses of the search", search_courses), ("fresh courses", fresh_courses)):
        costs = (
            f"{evaluate(best, courses)} with these gains, {evaluate(present, courses)} with the present ones"
        )
        print(f"# Cost on {len(courses)} {label}: {costs}")
    print(format_gains(source, best), end="")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
