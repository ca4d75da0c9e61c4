"""The part of `site.py` that runs in Blender. Each time is of `update_site`, with the scene's evaluation."""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

bpy = importlib.import_module("bpy")
_SIZE = 3000  # m
_PISTES, _LIFTS, _TREES = 30, 10, 200_000
_REPEATS = 7  # of each edit, whose median time is printed
_BRUSH_RADIUS = 40  # m


def add_curve(name: str, points: Any) -> Any:
    """Return a new, active Bézier curve through these X and Y."""
    data = bpy.data.curves.new(name, "CURVE")
    spline = data.splines.new("BEZIER")
    spline.bezier_points.add(len(points) - 1)
    for point, (x, y) in zip(spline.bezier_points, points, strict=True):
        point.co = x, y, 0
        point.handle_left_type = point.handle_right_type = "AUTO"
    curve = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(curve)
    bpy.context.view_layer.objects.active = curve
    return curve


def build_resort() -> Any:
    """Return a dressed range with winding pistes and lifts of about 1.2 km, in two rows, and a ski hill."""
    random = np.random.default_rng(0)
    sidebar = bpy.context.scene.ridgelift
    sidebar.season = "WINTER"
    bpy.ops.ridgelift.add_mountains(size=_SIZE, range="APPALACHIANS", seed=2, dress=False)
    terrain = bpy.context.object
    bpy.ops.ridgelift.dress_terrain(trees=_TREES, tree_line=1, season="WINTER")
    for number in range(_PISTES + _LIFTS):
        kind = "lift" if number % 4 == 3 else "piste"
        x = (number % 20 - 9.5) * 130 + random.uniform(-90, 90, 5)
        y = np.linspace(100, 1300, 5) * (1 if number < 20 else -1)
        add_curve(f"{kind} {number}", np.column_stack([x, y]))
        getattr(bpy.ops.ridgelift, f"add_{kind}")()
        print(f"Setting up: route {number + 1} of {_PISTES + _LIFTS}", end="\r", file=sys.stderr, flush=True)
    bpy.context.view_layer.objects.active = terrain
    bpy.ops.ridgelift.add_ski_hill(hill="HS100")
    return terrain


def seconds_after(edit: Callable[[], None]) -> float:
    """Make an edit, and return how long the site then takes to follow it."""
    edit()
    start = time.perf_counter()
    bpy.ops.ridgelift.update_site()
    return time.perf_counter() - start


def edits_of(terrain: Any) -> dict[str, Callable[[], None]]:
    """Return the edits that are timed, by their labels. The first has the whole site built again."""
    random = np.random.default_rng(1)
    jobs = importlib.import_module("bl_ext.user_default.ridgelift.addon.runtime.jobs")
    cache = importlib.import_module("bl_ext.user_default.ridgelift.core.site.cache")
    mesh = terrain.data

    def under_brush() -> list[int]:
        positions = np.empty((len(mesh.vertices), 3), np.float32)
        mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
        distances = np.hypot(*(positions[:, :2] - random.uniform(-1000, 1000, 2)).T)
        return np.flatnonzero(distances < _BRUSH_RADIUS).tolist()

    def forget() -> None:
        jobs.Job(cache.clear).result()
        for block in bpy.data.meshes:
            block.get("ridgelift_record", {}).pop("digest", None)
        del mesh["ridgelift_masks"]
        terrain["ridgelift_site"]["stamp"] = ""

    def drag(kind: str, point: int) -> None:
        curve = random.choice([each for each in bpy.data.curves if each.name.startswith(kind)])
        curve.splines[0].bezier_points[point].co.x += 25

    def move_hill() -> None:
        bpy.data.objects["HS100"].location.x += 20

    def paint() -> None:
        for index in under_brush():
            mesh.attributes["forest"].data[index].color = 0, 0, 0, 1

    def sculpt() -> None:
        for index in under_brush():
            mesh.vertices[index].co.z += 2

    return {
        "the whole site": forget,
        "no change": lambda: None,
        "dragging a point of a piste": lambda: drag("piste", 2),
        "dragging an end of a lift": lambda: drag("lift", 0),
        "moving the hill": move_hill,
        "painting out 40 m of forest": paint,
        "sculpting 40 m": sculpt,
    }


if __name__ == "__main__":
    bpy.ops.wm.read_homefile(use_empty=True)
    whole_seconds = 0.0
    for label, edit in edits_of(build_resort()).items():
        seconds = float(np.median([seconds_after(edit) for _ in range(_REPEATS)]))
        whole_seconds = whole_seconds or seconds
        print(f"| {label} | {seconds:.2f} s | {seconds / whole_seconds:.0%} |", flush=True)
