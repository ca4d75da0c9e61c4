"""The half of `flight.py` that runs in Blender.

A software renderer cannot draw these scenes at 90 Hz. So meshes are left out of the picture, and the
flight's clock moves 1/90 s each frame. Every frame still has a real rendering between it and the last,
which leaves the caches cold. Times are the main thread's, without its waits for the renderer's cores.
"""

import importlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "system"))
bpy, driving, monado = map(importlib.import_module, ("bpy", "driving", "monado"))
live = driving.module("addon.live")
FRAMES = 400


def add_mountains(nodes: int, trees: int) -> None:
    bpy.data.batch_remove([each for each in bpy.data.objects if each.type == "MESH"])
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=nodes, y_subdivisions=nodes, size=3000)
    mesh = bpy.context.active_object.data
    places = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", places.ravel())
    x, y = places[:, :2].T
    places[:, 2] = sum(60 / k * np.sin(k * x / 170 + k) * np.cos(k * y / 210) for k in (1, 2.3, 5.1, 11, 23))
    mesh.attributes["position"].data.foreach_set("vector", places.ravel())
    mesh.update()
    if trees:
        sites = bpy.data.objects.new("Forest", bpy.data.meshes.new("Forest"))
        sites.data.from_pydata(np.random.default_rng(0).choice(places, trees).tolist(), [], [])
        bpy.context.collection.objects.link(sites)
        bpy.ops.mesh.primitive_cone_add(radius1=3, depth=24)
        bpy.context.active_object.parent, sites.instance_type = sites, "VERTS"
    bpy.context.scene.camera.location = 0, 0, 75


def timed(owner: Any, name: str, times: list[float]) -> None:
    inner = getattr(owner, name)

    def outer(*arguments: object) -> Any:
        began = time.thread_time()
        result = inner(*arguments)
        times.append(1000 * (time.thread_time() - began))
        return result

    setattr(owner, name, outer)


def one_flight(person: Any, scene: str, mode: str, hawks: int) -> Iterator[None]:
    bpy.context.scene.ridgelift.hawks = hawks
    person.hands, began = lambda _: monado.arms(), time.perf_counter()
    bpy.ops.ridgelift.fly(mode=mode)
    ready, flight = time.perf_counter() - began, live.current
    yield from driving.until(lambda: not flight.is_waiting)
    flight._clock.tick = lambda _now: 1 / 90
    person.hands = lambda _: monado.flapping(flight.flight.steps / 90)
    yield from driving.frames(20)
    ticks: list[float] = []
    draws.clear()
    rendering.clear()
    timed(flight, "tick", ticks)
    yield from driving.until(lambda: len(ticks) >= FRAMES)
    figures = (*np.percentile(ticks, (50, 99, 100)), (sum(draws) - sum(rendering)) / len(ticks))
    cells = scene, mode.title(), str(hawks), *(f"{each:.2f} ms" for each in figures), f"{ready:.1f} s"
    print(f"| {' | '.join(cells)} |", flush=True)
    bpy.ops.ridgelift.end_flight()
    yield from driving.until(lambda: not bpy.context.window_manager.xr_session_state)


def flights() -> Iterator[None]:
    person, settings = monado.Person(), bpy.context.window_manager.xr_session_settings
    settings.show_object_viewport_mesh = driving.view()["area"].spaces.active.show_object_viewport_mesh = (
        False
    )
    bpy.context.scene.ridgelift.wind_speed = 4
    bpy.ops.ridgelift.fly(device="DESKTOP")
    bpy.ops.ridgelift.end_flight()
    for scene, nodes, trees, cases in (
        ("2M triangles", 1000, 0, [("HAWK", 0), ("BIRD", 0), ("HAWK", 50)]),
        ("2M and 100,000 trees", 1000, 100_000, [("HAWK", 50)]),
    ):
        add_mountains(nodes, trees)
        bpy.ops.ridgelift.scatter_thermals()
        for case in cases:
            yield from one_flight(person, scene, *case)


if __name__ == "__main__":
    draws: list[float] = []
    rendering: list[float] = []
    timed(driving.module("addon.scene.drawing"), "_submit", rendering)
    timed(driving.module("addon.scene.drawing").blf, "draw", rendering)
    timed(live.load().Live, "_draw", draws)
    driving.run_modal(flights())
