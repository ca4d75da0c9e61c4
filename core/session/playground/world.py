"""The playground, a step at a time. The same gestures give the same play."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.rotation_arrays import to_matrices
from ...geometry.transforms import Y, Z, compose, norm
from ...physics.locomotion.pathfinding import heights
from ...physics.locomotion.state_estimation import NO_GROUND, still_ground_of
from ...physics.rigid.animated import AnimatedSimulation
from ...physics.rigid.projectiles import Projectiles
from ...physics.rigid.simulation import Diverged
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ...sports.flight.state import RATE
from .apples import AppleGame
from .fists import Fists
from .force_cones import PERSON_MASS, Cone
from .grips import JellyGrip, LimbGrip, PropGrip, ToyGrip
from .hands import Gesture, Hand
from .jellies import Aquarium
from .models import WHEEL
from .settings import PlaySettings
from .setup import HAND_SHOTS, Yard
from .switches import Switches
from .takes import Moment
from .toys import STEEPEST, Toy
from .walkers import Company

STEP = 1 / RATE
_ABYSS = 200.0  # metres. What falls this far is put back.
_MOST_GAIN = 5.0  # A cone throws a light prop at most this many times faster than a person.


class Playground:
    def __init__(self, yard: Yard, settings: PlaySettings) -> None:
        self.yard, self.steps, players = yard, 0, len(yard.actors)
        self.toys = [Toy(*each) for each in yard.toys]
        stage = replace(
            yard.stage, moving_colliders=[each.mover for each in self.toys if each.kind != "CANNON"]
        )
        yard.around.movers = stage.moving_colliders
        yard.around.set_frame(0)
        self._play = AnimatedSimulation(yard.cast, stage, yard.around, can_pin_all=True)
        self.simulation = simulation = self._play.simulation
        self.cannons = dict(
            zip((each for each in self.toys if each.kind == "CANNON"), self._play.batteries, strict=True)
        )
        self.shots = Projectiles(simulation, range(players, players + HAND_SHOTS), 0.0)
        self.hands, self.cones = (Hand(), Hand()), list[Cone]()
        self._fists = Fists(simulation, range(len(yard.cast) - 2, len(yard.cast)))
        self.company = Company(simulation, yard.errands)
        self.aquarium = Aquarium(yard.jellies, stage, yard.waters) if yard.jellies else None
        self._switches, self._ground = (
            Switches(simulation, players, yard.parting),
            still_ground_of(yard.around),
        )
        self._starts, self._roots = simulation.bodies.copy(), simulation.rigid_model.firsts[:players]
        self._props = self._roots[simulation.rigid_model.is_prop[:players]]
        self.game = next((AppleGame(each) for each in self.toys if each.kind == "PLATFORM"), None)
        self._balls = [
            each for each in self._props if self.game and self.game.carries(self._starts["place"][each])
        ]
        for number, home in enumerate(self.company.homes):
            self.company.riders |= (
                {number: self.game.platform} if self.game and self.game.carries(home) else {}
            )
        self.news = ""
        self.change(settings)

    def change(self, settings: PlaySettings) -> None:
        self.settings, self.shots.spread = settings, np.radians(settings.spread)
        self._switches.set(settings)

    def step(self, gestures: Sequence[Gesture | None], head: Floats, tilt: Sequence[float] = (0, 0)) -> None:
        """`tilt` is the way that a platform is to fall, and at most 1 long."""
        simulation = self.simulation
        for hand, gesture in zip(self.hands, gestures, strict=True):
            hand.follow(gesture, STEP)
            self._use(hand)
        self._move_toys(tilt)
        self._fists.follow(self.hands, STEP)
        for toy, battery in self.cannons.items():
            battery.serve_from(toy.matrix, battery.cannon.intervals[0], STEP)
        self.shots.serve(STEP)
        if self.cones:
            self._blow()
        self.company.attend(self.steps, STEP, self.settings.walkers, head)
        try:
            simulation.advance(STEP)
        except Diverged as error:
            raise RidgeliftError(f"{simulation.rigid_model.name_of(error.body)} was torn apart") from error
        if self.aquarium:
            flying = [body for each in (self.shots, *self.cannons.values()) for body in each.flying]
            self.aquarium.step(self.hands, simulation.bodies[flying], head)
        if not self.steps % 6:
            self._keep_order(head)
        self.steps += 1

    def nearest(self, place: Floats) -> tuple[float, int | Toy | None]:
        """The gap to the nearest thing to hold: a body, a toy, or None for a jelly."""
        simulation, bodies = self.simulation, self.simulation.bodies
        gaps = np.linalg.norm(simulation.centres() - place, axis=1) - bodies["bound"]
        gaps[bodies["is_stowed"] > 0] = gaps[-2:] = np.inf
        found: list[tuple[float, int | Toy | None]] = [
            (self.aquarium.gap(place) if self.aquarium else np.inf, None)
        ]
        for body in gaps.argsort()[:4].tolist():
            own = (place - bodies["place"][body]) @ to_matrices(bodies["turn"][body])
            found.append((max(simulation.rigid_model.shapes[body].distances(own[None])[0], gaps[body]), body))
        return min(found + [(each.gap(place) + 0.02, each) for each in self.toys], key=lambda each: each[0])

    def reach_along(self, start: Floats, way: Floats, furthest: float, radius: float) -> float | None:
        """How far a hand must go along a ray, to touch something."""
        gone = 0.0
        while gone < furthest and (gap := self.nearest(start + gone * way)[0]) > radius / 2:
            gone += max(gap, radius)
        return gone if gone < furthest else None

    def _use(self, hand: Hand) -> None:
        if not (gesture := hand.gesture):
            return
        scale, way = gesture.radius / Gesture.radius, hand.axes @ Y
        if hand.pulls:
            gap, thing = self.nearest(hand.place)
            if gap > gesture.radius:
                self.shots.fire(hand.place + 0.3 * way, self.settings.power * way)
            elif isinstance(thing, int):
                hand.grip = (PropGrip if self._is_prop(thing) else LimbGrip)(self.simulation, thing, hand)
            else:
                hand.grip = ToyGrip(thing, hand) if thing else JellyGrip()
            hand.buzz = 0.35
        if hand.squeezes and isinstance(hand.grip, ToyGrip) and hand.grip.toy in self.cannons:
            self.cannons[hand.grip.toy].fire_from(hand.grip.toy.matrix)
            hand.buzz = 1.0
        elif hand.squeezes and not hand.grip:
            things = len(self.simulation.bodies) + len(self.yard.jellies)
            self.cones.append(Cone(hand.place, way, self.settings, scale, things))
            hand.buzz = 0.6
        if hand.grip:
            hand.grip.hold(hand, STEP)

    def _is_prop(self, body: int) -> bool:
        return self.simulation.rigid_model.is_prop[self.simulation.bodies["actor"][body]]

    def _move_toys(self, tilt: Sequence[float]) -> None:
        for toy in self.toys:
            holding = [each for each in self.hands if isinstance(each.grip, ToyGrip) and each.grip.toy is toy]
            if toy.kind == "PLATFORM":
                toy.wanted_slope = ToyGrip.slope_for(holding) if holding else -STEEPEST * np.array(tilt)
            elif holding:
                heights(self._ground, under := toy.goal[None, :3, 3].copy(), 1.5 * toy.scale, 5 * toy.scale)
                if under[0, 2] != NO_GROUND:
                    toy.goal[2, 3] = under[0, 2] + WHEEL * toy.scale * (toy.kind == "CANNON")
            toy.move(self.steps, STEP)
        self.yard.around.set_frame(self.steps)

    def _blow(self) -> None:
        bodies, count = self.simulation.bodies, len(self.simulation.bodies)
        places, radii = self.simulation.centres(), bodies["bound"]
        if self.aquarium:
            places, radii = (
                np.vstack([places, self.aquarium.middles()]),
                np.append(radii, self.aquarium.radii),
            )
        gains = sum(cone.grow(places, radii, STEP) for cone in self.cones) + 0 * places
        wholes = np.bincount(bodies["actor"], bodies["mass"])[bodies["actor"]]
        shares = (
            np.minimum((PERSON_MASS / wholes) ** 0.7, _MOST_GAIN) * bodies["mass"] * (1 - bodies["is_stowed"])
        )
        bodies["kick"] += gains[:count] * shares[:, None]
        if self.aquarium:
            self.aquarium.push(2 * gains[count:])
        self.cones = [each for each in self.cones if each.progress < 1]

    def _keep_order(self, head: Floats) -> None:
        """Score apples, bring back what has fallen away, and let the player feel a punch."""
        simulation, company, places = self.simulation, self.company, self.simulation.bodies["place"]
        lost = self._props[places[self._props, 2] < self._starts["place"][self._props, 2] - _ABYSS].tolist()
        for number in np.flatnonzero(company.records["centre"][:, 2] < company.homes[:, 2] - _ABYSS):
            company.raise_at(number, company.homes[number])
        if game := self.game:
            walking = {
                number: company.records["centre"][number]
                for number in company.riders
                if company.are_up[number]
            }
            if any(map(game.feeds, [*places[self._balls], *walking.values()])):
                self._tell(f"Apple {game.score}", 0.5)
            dropped = [each for each in self._balls if game.has_dropped(places[each])]
            strayed = [number for number, place in walking.items() if game.has_dropped(place)]
            for number in strayed:
                self.put_on_platform(number)
            if dropped or strayed:
                self._tell(f"Off the edge, with {game.score}", 1.0)
                game.score, lost = 0, lost + dropped
        for body in lost:
            simulation.put(
                body, self._starts["place"][body] + 0.3 * Z, self._starts["turn"][body], 0 * Z, 0 * Z
            )
        for walker in (
            company.records[company.records["punch"] > 0.25] if self.settings.walkers == "BOX" else ()
        ):
            if norm(places[walker["arms"][walker["fist"]].max()] - head) < 0.35:
                self._tell("Ouch", 1.0)

    def put_on_platform(self, number: int) -> None:
        if self.game:
            self.company.riders[number] = self.game.platform
            self.company.raise_at(
                number, self.game.platform.matrix[:3, 3] + 0.8 * Y * self.game.platform.scale
            )

    def _tell(self, news: str, buzz: float) -> None:
        self.news = news
        for hand in self.hands:
            hand.buzz = max(hand.buzz, buzz)

    def pieces(self) -> Floats:
        """The matrices of the toys, of any apple, and of the hands' shots. An unused shot has no size."""
        shots = self.simulation.bodies[self.shots.bodies]
        turns = to_matrices(shots["turn"]) * (1 - shots["is_stowed"])[:, None, None]
        flown = compose(turns, np.where(shots["is_stowed"][:, None], shots["stowed_at"], shots["place"]))
        return np.array(
            [*(each.matrix for each in self.toys), *([self.game.apple] if self.game else []), *flown]
        )

    def moment(self) -> Moment:
        nodes = self.aquarium.moves() if self.aquarium else np.zeros((0, 3), np.float32)
        return Moment(self.simulation.shown(), nodes, self.pieces())
