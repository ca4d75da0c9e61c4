"""The playground's simulation, one step at a time. The same gestures always give the same play.

It holds rigid bodies (characters, loose props, shots and fists), jellies, cloth and ropes, and toys, which
only hands move. Each character or prop is an actor, and its first body is its root. Positions are in the
world, in metres. A walker is a character that walks by itself, and the crowd is all of them. A rider is a
ball or a walker on the apple game's tilting platform. A gesture is one hand's pose and buttons, and a buzz is
its controller's vibration. Unused shots and fists are stowed out of the scene.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.rotation_arrays import to_matrices
from ...geometry.transforms import Y, Z, compose, norm
from ...physics.collision.live_colliders import LiveColliders
from ...physics.locomotion.pathfinding import project_onto_ground
from ...physics.locomotion.state_estimation import NO_GROUND, static_ground_of
from ...physics.rigid.animated import AnimatedSimulation
from ...physics.rigid.projectiles import Projectiles
from ...physics.rigid.simulation import Diverged
from ...physics.world.world import World
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ...sports.flight.state import RATE
from .apples import AppleGame
from .fists import Fists
from .force_cones import PERSON_MASS, Cone
from .grips import LimbGrip, PropGrip, SoftGrip, ToyGrip
from .hands import Gesture, Hand
from .models import WHEEL_RADIUS
from .settings import PlaySettings
from .setup import FIST_COUNT, HAND_SHOTS, PlaygroundSetup
from .soft_bodies import PlaygroundSoftBodies, starting_boxes, touches_of
from .switches import Switches
from .takes import Moment
from .toys import MAX_SLOPE, Toy
from .walkers import PlaygroundCrowd

STEP = 1 / RATE  # s
_STEPS_PER_CHECK = 6  # between two applications of the game's rules

# How far round a body the animated triangles are sought
_MARGIN = 0.3  # m
_STRIDE = 1.0  # m for a person, who feels for the ground a step ahead

# Grabbing and shooting
_EXACT_TESTS = 4  # Of the bodies whose bounding spheres are nearest a hand, this many are measured exactly.
_TOY_PENALTY = 0.02  # m added to a toy's distance, so that what lies on it is grabbed first
_MUZZLE_DISTANCE = 0.3  # m from a hand to where its shot appears
_GROUND_ABOVE, _GROUND_BELOW = 1.5, 5  # m, between which the ground is sought at a dragged toy of scale 1

# A cone changes an actor's velocity by a person's change, times (a person's mass / its mass) ** exponent.
_MASS_EXPONENT = 0.7
_MAX_CONE_GAIN = 5.0  # the most for that factor
_SOFT_CONE_GAIN = 2

_LOST_DEPTH = 200.0  # m. What falls this far is put back.
_RESPAWN_HEIGHT = 0.3  # m above its start, at which a prop is put back
_RIDER_OFFSET = 0.8  # m along Y from a platform's centre, at which a walker is put on it
_PUNCH_PROGRESS = 0.25  # the fraction of a walker's punch after which it can land
_PUNCH_REACH = 0.35  # m from its fist to the player's head

# The strengths of the controllers' vibration, from 0 to 1
_TRIGGER_BUZZ, _APPLE_BUZZ, _CONE_BUZZ, _FULL_BUZZ = 0.35, 0.5, 0.6, 1.0


class Playground:
    """One play, from its start. Call `step` RATE times for each second."""

    def __init__(self, setup: PlaygroundSetup, settings: PlaySettings) -> None:
        self.setup = setup
        self.steps = 0
        self.news = ""  # a message for the player, which whoever shows it clears
        self.hands = Hand(), Hand()
        self.cones: list[Cone] = []
        self.toys = [Toy(kind, mesh) for kind, mesh in setup.toys]

        # The setup's colliders are built only once, and are given this play's toys.
        toy_colliders = [toy.collider for toy in self.toys if toy.kind != "CANNON"]
        environment = replace(setup.environment, moving_colliders=toy_colliders)
        setup.colliders.reset(toy_colliders)
        self._ground = static_ground_of(setup.colliders)

        animated = AnimatedSimulation(setup.all_actors, environment, setup.colliders, can_pin_all=True)
        self._set_wind = animated.set_wind
        self.simulation = simulation = animated.simulation
        cannon_toys = [toy for toy in self.toys if toy.kind == "CANNON"]
        self.cannons = dict(zip(cannon_toys, animated.launchers, strict=True))
        first_shot = len(setup.actors)
        first_fist = first_shot + HAND_SHOTS
        self.shots = Projectiles(simulation, range(first_shot, first_fist), spread=0.0)
        self._fists = Fists(simulation, range(first_fist, first_fist + FIST_COUNT))
        self.crowd = PlaygroundCrowd(simulation, setup.goals)
        self.soft_bodies: PlaygroundSoftBodies | None = None
        self._live_colliders = [setup.colliders]
        self._play_animation()
        self._world = World(simulation, setup.soft_bodies, environment, setup.waters)
        if soft := self._world.soft:
            if setup.animation and soft.colliders is not setup.colliders:  # It has the water's walls too.
                soft.colliders = LiveColliders(soft.colliders, soft.colliders.movers, setup.animation)
                self._live_colliders.append(soft.colliders)
            self.soft_bodies = PlaygroundSoftBodies(
                soft, are_floating=bool(setup.waters) or not any(environment.gravity)
            )
        self._switches = Switches(simulation, len(setup.actors), setup.breakable_bodies)

        self._start_states = simulation.states.copy()
        roots = simulation.rigid_model.firsts[:first_shot]
        self._props = roots[simulation.rigid_model.is_prop[:first_shot]]  # the bodies of the scene's props
        self._balls: list[int] = []  # those that start on the platform
        self.game = next((AppleGame(toy) for toy in self.toys if toy.kind == "PLATFORM"), None)
        if self.game:
            self._find_riders(self.game)
        self.change(settings)

    def _find_riders(self, game: AppleGame) -> None:
        """Enter the props and the walkers that start on the platform in the apple game."""
        self._balls = [
            body for body in self._props if game.is_on_platform(self._start_states["position"][body])
        ]
        for walker, home in enumerate(self.crowd.homes):
            if game.is_on_platform(home):
                self.crowd.riders[walker] = game.platform

    def change(self, settings: PlaySettings) -> None:
        """Use these settings from the next step on."""
        self.settings = settings
        self.shots.spread = np.radians(settings.spread)
        self._switches.apply(settings)

    def step(self, gestures: Sequence[Gesture | None], head: Floats, tilt: Sequence[float] = (0, 0)) -> None:
        """Simulate STEP seconds, given each hand's gesture and the position of the player's head.

        `tilt` is the direction in X and Y in which a platform is to slope down, and is at most 1 long.
        """
        simulation = self.simulation
        for hand, gesture in zip(self.hands, gestures, strict=True):
            hand.update(gesture, STEP)
            self._use_hand(hand)
        self._move_toys(tilt)
        self._fists.update(self.hands)
        for toy, launcher in self.cannons.items():
            # The cannon fires if a shot is due. Live play has one row of settings, for all frames.
            launcher.update_from(toy.matrix, launcher.cannon.intervals[0], STEP)
        self.shots.update(STEP)
        if self.cones:
            self._apply_cones()
        self._play_animation()
        self._set_wind(self.steps + 0.5)
        self.crowd.update(self.steps, STEP, self.settings.walkers, head)
        try:
            self._world.step(touches_of(self.hands) if self.soft_bodies else ())
        except Diverged as error:
            raise RidgeliftError(f"{simulation.rigid_model.name_of(error.body)} was torn apart") from error
        if self.soft_bodies:
            self.soft_bodies.after_step(self.hands, head)
        if not self.steps % _STEPS_PER_CHECK:
            self._apply_rules(head)
        self.steps += 1

    def _play_animation(self) -> None:
        """Give the solvers the animated triangles that anything may touch in the coming step."""
        if not self.setup.colliders.is_animated:
            return
        simulation = self.simulation
        models, states = simulation.models, simulation.states
        is_prop = simulation.rigid_model.is_prop[models["actor"]]
        travels = 2 * STEP * simulation.actors["top_speed"][models["actor"]]
        travels += 2 * STEP * np.linalg.norm(states["velocity"], axis=1)  # It may just have been fired.
        reaches = models["bounding_radius"] + travels + np.where(is_prop, _MARGIN, _STRIDE * models["scale"])
        centres = simulation.centres()
        boxes = np.hstack([centres - reaches[:, None], centres + reaches[:, None]])[states["is_stowed"] == 0]
        soft_boxes = self.soft_bodies.boxes if self.soft_bodies else starting_boxes(self.setup.soft_bodies)
        soft_boxes = soft_boxes + _MARGIN * np.repeat((-1, 1), 3)
        for colliders in self._live_colliders:
            colliders.play_animation((self.steps + 1) * STEP, STEP, np.vstack([boxes, soft_boxes]))

    def nearest(self, position: Floats) -> tuple[float, int | Toy | None]:
        """Return the distance to the nearest thing to grab, and that: a body, a toy, or None if soft."""
        simulation = self.simulation
        states = simulation.states
        gaps = np.linalg.norm(simulation.centres() - position, axis=1) - simulation.models["bounding_radius"]
        gaps[states["is_stowed"] > 0] = np.inf
        gaps[-FIST_COUNT:] = np.inf  # The player's own fists are the last bodies.
        soft_gap = self.soft_bodies.distance_to(position) if self.soft_bodies else np.inf
        candidates: list[tuple[float, int | Toy | None]] = [(soft_gap, None)]
        for body in gaps.argsort()[:_EXACT_TESTS].tolist():
            local = (position - states["position"][body]) @ to_matrices(states["rotation"][body])
            distance = simulation.rigid_model.shapes[body].distances(local[None])[0]
            candidates.append((max(distance, gaps[body]), body))
        candidates += [(toy.distance_to(position) + _TOY_PENALTY, toy) for toy in self.toys]
        return min(candidates, key=lambda candidate: candidate[0])

    def reach_along(
        self, start: Floats, direction: Floats, max_distance: float, radius: float
    ) -> float | None:
        """Return how far a hand of this radius must go along a ray to touch something, or None if too far."""
        distance = 0.0
        while distance < max_distance:
            gap, _ = self.nearest(start + distance * direction)
            if not gap > radius / 2:
                return distance
            distance += max(gap, radius)
        return None

    def _use_hand(self, hand: Hand) -> None:
        """Act on the buttons that have just been pressed, and keep hold of what the hand has grabbed."""
        gesture = hand.gesture
        if not gesture:
            return
        if hand.trigger_pressed:
            self._grab_or_shoot(hand, gesture.radius)
        if hand.squeeze_pressed and isinstance(hand.grip, ToyGrip) and hand.grip.toy in self.cannons:
            self.cannons[hand.grip.toy].fire_from(hand.grip.toy.matrix)
            hand.buzz = _FULL_BUZZ
        elif hand.squeeze_pressed and not hand.grip:
            body_count = len(self.simulation.bodies) + len(self.setup.soft_bodies)
            self.cones.append(Cone(hand.position, hand.axes @ Y, self.settings, gesture.scale, body_count))
            hand.buzz = _CONE_BUZZ
        if hand.grip:
            hand.grip.hold(hand, STEP)

    def _grab_or_shoot(self, hand: Hand, reach: float) -> None:
        """Grab the nearest thing within `reach` of the hand. If there is none, fire a shot."""
        simulation = self.simulation
        gap, nearest = self.nearest(hand.position)
        if gap > reach:
            direction = hand.axes @ Y
            self.shots.fire(hand.position + _MUZZLE_DISTANCE * direction, self.settings.power * direction)
        elif nearest is None:
            hand.grip = SoftGrip()
        elif isinstance(nearest, Toy):
            hand.grip = ToyGrip(nearest, hand)
        elif simulation.rigid_model.is_prop[simulation.models["actor"][nearest]]:
            hand.grip = PropGrip(simulation, nearest, hand)
        else:
            hand.grip = LimbGrip(simulation, nearest, hand)
        hand.buzz = _TRIGGER_BUZZ

    def _move_toys(self, tilt: Sequence[float]) -> None:
        """Move the toys and their colliders through this step. A platform that no hand holds takes `tilt`."""
        for toy in self.toys:
            holding = [hand for hand in self.hands if isinstance(hand.grip, ToyGrip) and hand.grip.toy is toy]
            if toy.kind == "PLATFORM":
                toy.target_slope = ToyGrip.slope_for(holding) if holding else -MAX_SLOPE * np.array(tilt)
            elif holding:
                self._put_on_ground(toy)
            toy.move(self.steps, STEP)
        self.setup.colliders.set_frame(self.steps)

    def _put_on_ground(self, toy: Toy) -> None:
        """Set the height of a toy's target so that it stands on the static ground, if there is any near."""
        points = toy.target_matrix[None, :3, 3].copy()
        project_onto_ground(self._ground, points, _GROUND_ABOVE * toy.scale, _GROUND_BELOW * toy.scale)
        ground_height = points[0, 2]
        if ground_height != NO_GROUND:
            clearance = WHEEL_RADIUS * toy.scale if toy.kind == "CANNON" else 0.0
            toy.target_matrix[2, 3] = ground_height + clearance

    def _apply_cones(self) -> None:
        """Grow the cones of force, push the rigid and soft bodies that they reach, and drop old cones."""
        simulation = self.simulation
        models = simulation.models
        rigid_count = len(models)
        centres = simulation.centres()
        radii = models["bounding_radius"]
        if self.soft_bodies:
            centres = np.vstack([centres, self.soft_bodies.centres()])
            radii = np.append(radii, self.soft_bodies.radii)
        changes = np.zeros_like(centres)  # of velocity, in m/s, for something with a person's mass
        for cone in self.cones:
            changes += cone.grow(centres, radii, STEP)
        actor_masses = np.bincount(models["actor"], models["mass"])[models["actor"]]
        gains = np.minimum((PERSON_MASS / actor_masses) ** _MASS_EXPONENT, _MAX_CONE_GAIN)
        masses = np.where(simulation.states["is_stowed"], 0, gains * models["mass"])
        simulation.controls["impulse"] += changes[:rigid_count] * masses[:, None]
        if self.soft_bodies:
            self.soft_bodies.push(_SOFT_CONE_GAIN * changes[rigid_count:])
        self.cones = [cone for cone in self.cones if cone.progress < 1]

    def _apply_rules(self, head: Floats) -> None:
        """Score apples, bring back what has fallen away, and let the player feel a punch."""
        crowd = self.crowd
        starts = self._start_states
        prop_heights = self.simulation.states["position"][self._props, 2]
        lost = self._props[prop_heights < starts["position"][self._props, 2] - _LOST_DEPTH].tolist()
        for walker in np.flatnonzero(
            crowd.records["centre"][:, 2] < crowd.homes[:, 2] - _LOST_DEPTH
        ).tolist():
            crowd.begin_lift(walker, crowd.homes[walker])
        if self.game:
            lost += self._score(self.game)
        for body in lost:
            position = starts["position"][body] + _RESPAWN_HEIGHT * Z
            self.simulation.teleport(body, position, starts["rotation"][body], 0 * Z, 0 * Z)  # at rest
        if self.settings.walkers == "BOX" and self._is_punched(head):  # They are boxing.
            self._announce("Ouch", _FULL_BUZZ)

    def _score(self, game: AppleGame) -> list[int]:
        """Score any apple, and start again if a rider has fallen off. Return the balls that have done so."""
        crowd = self.crowd
        positions = self.simulation.states["position"]
        walkers = {walker: crowd.records["centre"][walker] for walker in crowd.riders if crowd.are_up[walker]}
        for position in (*positions[self._balls], *walkers.values()):
            if game.collect(position):
                self._announce(f"Apple {game.score}", _APPLE_BUZZ)
                break
        fallen_balls = [ball for ball in self._balls if game.has_fallen_off(positions[ball])]
        fallen_walkers = [walker for walker, centre in walkers.items() if game.has_fallen_off(centre)]
        for walker in fallen_walkers:
            self.put_on_platform(walker)
        if fallen_balls or fallen_walkers:
            self._announce(f"Off the edge, with {game.score}", _FULL_BUZZ)
            game.score = 0
        return fallen_balls

    def _is_punched(self, head: Floats) -> bool:
        """Return whether the fist of a walker that is throwing a punch is at the player's head."""
        punching = self.crowd.records[self.crowd.records["punch"] > _PUNCH_PROGRESS]
        # Of an arm's bodies, the one with the highest index is at its end.
        fists = [walker["model"]["arms"][walker["fist"]].max() for walker in punching]
        return any(norm(self.simulation.states["position"][fist] - head) < _PUNCH_REACH for fist in fists)

    def put_on_platform(self, walker: int) -> None:
        """Carry a walker to the apple game's platform, if there is one, and make it a rider."""
        if self.game:
            platform = self.game.platform
            self.crowd.riders[walker] = platform
            self.crowd.begin_lift(walker, platform.matrix[:3, 3] + _RIDER_OFFSET * Y * platform.scale)

    def _announce(self, news: str, buzz: float) -> None:
        """Give the player a message, and make both controllers vibrate."""
        self.news = news
        for hand in self.hands:
            hand.buzz = max(hand.buzz, buzz)

    def pieces(self) -> Floats:
        """Return the world matrices of the toys, any apple and the hands' shots. Unused ones have no size.

        The result is (pieces, 4, 4), in that order.
        """
        shots = self.simulation.states[self.shots.bodies]
        sizes = 1 - shots["is_stowed"]
        positions = np.where(shots["is_stowed"][:, None], shots["stowed_at"], shots["position"])
        shot_matrices = compose(to_matrices(shots["rotation"]) * sizes[:, None, None], positions)
        apples = [self.game.apple] if self.game else []
        return np.array([*(toy.matrix for toy in self.toys), *apples, *shot_matrices])

    def moment(self) -> Moment:
        """Return where everything now is, for recording."""
        nodes = self.soft_bodies.displacements() if self.soft_bodies else np.zeros((0, 3), np.float32)
        return Moment(self.simulation.shown(), nodes, self.pieces())
