"""Scenes and scripted arms for flight tests."""

import numpy as np

from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.session.live.preparation import build_arena
from ridgelift.core.session.live.recorded_flight import RecordedFlight
from ridgelift.core.session.recording.lap_times import TimeTrial
from ridgelift.core.session.recording.recorder import Recorder
from ridgelift.core.session.tracking import HEAD, LEFT, RIGHT, ROOM, Tracker
from ridgelift.core.sports.flight.settings import Rules
from ridgelift.core.sports.flight.simulation import FlightSimulation
from ridgelift.core.sports.flight.state import Start

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float), np.array([(0, 1, 2), (0, 2, 3)])
PLAIN = StaticCollider(*SQUARE, np.diag([1e4, 1e4, 1, 1])[None])
FACTS = {
    "file": "",
    "scene": "Scene",
    "view_layer": "ViewLayer",
    "frame": 1,
    "date": "",
    "frame_rate": 90,
}
LOOKING_AHEAD = 0.5**0.5, 0.5**0.5, 0, 0


def wall_at(y):
    return StaticCollider(
        *SQUARE, np.array([[[500, 0, 0, 0], [0, 0, -1, y], [0, 500, 0, 0], [0, 0, 0, 1.0]]])
    )


def landscape(height, size=1200, nodes=80):
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, nodes)] * 2)
    first = np.arange(nodes**2).reshape(nodes, nodes)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([first + (0, 1, nodes + 1), first + (0, nodes + 1, nodes)])
    return StaticCollider(
        np.column_stack([x.ravel(), y.ravel(), height(x, y).ravel()]), faces, np.eye(4)[None]
    )


def knolls(x, y):
    return 40 * np.cos(x / 70) * np.cos(y / 90)


def arena_of(*shapes, thermals=(), gates=(), animation=None):
    return build_arena(shapes, thermals, gates, 0, animation)


def quaternion(roll=0.0, pitch=0.0):
    """Nose up by `pitch`, then right side down by `roll`, in degrees."""
    r, p = np.radians([roll, pitch]) / 2
    return np.cos(r) * np.cos(p), np.cos(r) * np.sin(p), np.sin(r) * np.cos(p), -np.sin(r) * np.sin(p)


def arms(lean=0.0, raised=0.0, pitch=0.0, reach=0.7, wrists=True):
    """Both hands' poses: straight arms that lean right and are raised, in degrees."""
    poses = []
    for sign in (-1, 1):
        roll = lean - sign * raised
        place = sign * reach * np.cos(np.radians(roll)), 0.1, 1.35 - sign * reach * np.sin(np.radians(roll))
        poses.append((*place, *quaternion(roll * wrists, pitch)))
    return np.array(poses)


def flapping(time, rate=1.3, stroke=28, **pose):
    return arms(raised=stroke * np.sin(2 * np.pi * rate * time), **pose)


class Pilot:
    """A flight whose frames come at `rate`, calibrated with spread arms."""

    def __init__(self, arena, height=300, rate=90, make=FlightSimulation, **rules):
        self.rules = Rules(**{"hawks": 0, "speed_scale": 1.0} | rules)
        self.flight = make(arena, self.rules, Start((0, 0, height), 0.0))
        self.tracker, self.rate, self.time, self.events = Tracker(), rate, 0.0, []
        self.tracker.poses[HEAD], self.tracker.poses[ROOM, 3] = (0, 0, 1.6, *LOOKING_AHEAD), 1
        self.tracker.poses[[LEFT, RIGHT]] = arms()
        self.tracker.frame(0)
        self.tracker.calibrate(self.flight.packed_rules, True)
        self.body, self.player = self.flight.bodies[0], self.flight.player[0]
        self.step = self.flight.step

    def fly(self, seconds, pose=None, stick=(0, 0, 0, 0, 0)):
        """Each step's body from here on. `pose` is the hands' poses, or gives them from the time."""
        track, self.tracker.stick[:] = [], stick
        for _ in range(round(seconds * self.rate)):
            self.time += 1 / self.rate
            self.tracker.poses[:2] = pose(self.time) if callable(pose) else arms() if pose is None else pose
            inputs = self.tracker.frame(1 / self.rate)
            for k in range(len(inputs)):
                self.events.append(self.step(inputs[k : k + 1]))
                track.append(self.body.tobytes())
        return np.frombuffer(b"".join(track), self.body.dtype)

    def count(self, event):
        return sum(bool(bits & event) for bits in self.events)


def recorded(path, shapes=(PLAIN,), height=300, gates=(), animation=None, **rules):
    """A pilot whose flight goes to this file, or to this recorder."""
    recorder, folders = (path, []) if isinstance(path, Recorder) else (Recorder(path), [path.parent])

    def make(arena, rules, start):
        names = [shape.name for shape in shapes] + (animation.names if animation else [])
        loop = animation and animation.loop
        return RecordedFlight(arena, names, rules, start, recorder, TimeTrial(folders), loop=loop, **FACTS)

    return Pilot(arena_of(*shapes, gates=gates, animation=animation), height, make=make, **rules)
