"""Every operator, with a small scene to run it in. The scripts in `tests/system` use it too."""

from pathlib import Path
from typing import NamedTuple

import bmesh
import bpy
import numpy as np

from tests.blender.looking import line, module
from tests.blender.rigging import select

ridgelift = bpy.ops.ridgelift
STORED = Path(__file__).parent.parent / "stored"
SCAN, PHOTO, CERTIFICATE = "hill side é.laz", "vue aérienne.png", "mäki 140.toml"
MAP = "plan des pistes é.geojson"
LIGHT = {"trees": 50, "undergrowth": False}


class Case(NamedTuple):
    stage: str
    arguments: dict = {}
    reads: str | Path = ""
    writes: str = ""
    named_inputs: dict = {}

    def filled(self, inputs, outputs):
        path = inputs / self.reads if self.reads else outputs / self.writes if self.writes else None
        named = {name: str(inputs / file) for name, file in self.named_inputs.items()}
        return self.arguments | named | ({"filepath": str(path)} if path else {})


CASES = {
    "open_sample": Case("plain", {"sample": "APPLE_GAME"}),
    "add_sample_scan": Case("plain"),
    "add_studio": Case("plain"),
    "import_scan": Case("plain", reads=SCAN),
    "terrain_from_files": Case("plain", {"faces": 800}, reads=SCAN),
    "clean_scan": Case("scan", {"spacing": 3.0}),
    "find_ground": Case("scan"),
    "mark_region": Case("scan"),
    "move_in_survey": Case("terrain"),
    "build_terrain": Case("terrain", {"faces": 900}),
    "shape_preset": Case("plain", {"preset": "DRAFT"}),
    "look_preset": Case("plain", {"preset": "WINTER"}),
    "dress_terrain": Case("terrain", LIGHT),
    "drape_photo": Case("terrain", reads=PHOTO),
    "decimate_mesh": Case("terrain", {"faces": 300}),
    "erode_terrain": Case("terrain", {"detail": 65}),
    "export_terrain": Case("terrain", writes="höhe 1.tif"),
    "add_mountains": Case("plain", {"size": 2000, "resolution": 65, "faces": 2000, "dress": False}),
    "add_piste": Case("curve", {"width": 10}),
    "add_land": Case("curve"),
    "add_lift": Case("curve"),
    "import_map": Case("terrain", reads=MAP),
    "resort_from_files": Case("plain", {"trees": 50}, named_inputs={"elevation_file": SCAN, "map_file": MAP}),
    "write_sample_map": Case("plain"),
    "add_buildings": Case("footprints", {"restore_deleted": True}),
    "export_trail_map": Case("piste", writes="plan été.svg"),
    "update_site": Case("piste"),
    "report_earthworks": Case("piste", writes="déblai 1.csv"),
    "set_sun": Case("terrain", {"date": "2027-02-15", "time": 9.5}),
    "set_sky": Case("terrain", {"preset": "DAWN"}),
    "show_overlay": Case("piste", {"overlay": "SUN_HOURS"}),
    "hide_overlay": Case("overlay"),
    "paint_cover": Case("dressed"),
    "set_ground_textures": Case("dressed", {"layer": "TURF"}, reads=PHOTO),
    "clear_ground_textures": Case("textured", {"layer": "TURF"}),
    "add_ski_hill": Case("terrain", {"hill": "HS40", "look": "NIGHT"}),
    "open_certificate": Case("plain", reads=CERTIFICATE),
    "remove_hill": Case("hill"),
    "fit_hill": Case("scanned_hill"),
    "bake_jump": Case("hill"),
    "report_jump": Case("hill", writes="saut à ski.html"),
    "bake_physics": Case("mixed"),
    "keep_physics": Case("mixed_preview"),
    "discard_physics": Case("mixed_preview"),
    "bake_ragdoll": Case("character"),
    "keep_ragdoll": Case("preview"),
    "discard_ragdoll": Case("preview"),
    "show_ragdoll": Case("character"),
    "hide_ragdoll": Case("character"),
    "save_ragdoll_preset": Case("character", writes="poupée 1.json"),
    "load_ragdoll_preset": Case("character", reads=STORED / "ragdoll-version-1.json"),
    "set_bone_chain": Case("character", {"preset": "TAIL", "bone": "Head"}),
    "add_push": Case("character"),
    "bake_walk": Case("character"),
    "add_toy": Case("plain", {"toy": "CANNON"}),
    "bake_soft_body": Case("plain"),
    "discard_soft_body": Case("jelly"),
    "soft_body_preset": Case("plain", {"preset": "RUBBER"}),
    "cloth_preset": Case("plain", {"preset": "SILK"}),
    "rope_preset": Case("plain", {"preset": "STRING"}),
    "paint_soft_body": Case("plain", {"weights": "PIN"}),
    "add_water": Case("plain"),
    "add_jellyfish": Case("plain"),
    "add_ocean": Case("plain", {"jellyfish": 1}),
    "add_thermal": Case("plain"),
    "scatter_thermals": Case("terrain", {"count": 3}),
    "add_gate": Case("plain"),
    "show_air": Case("terrain"),
    "hide_air": Case("plain"),
    "check_scene": Case("plain"),
    "wing_preset": Case("plain"),
    "open_flight": Case("plain", reads="vol d'été.flight"),
    "show_moment": Case("flight", {"seconds": 2}),
    "report_flight": Case("flight"),
    "bake_flight": Case("flight"),
}
# These need a window, and the sessions in `tests/system` undo, save and open files in the middle of them.
LIVE = {"fly", "flying", "end_flight", "bake_take", "discard_take"}


def class_of(name):
    return getattr(bpy.types, f"RIDGELIFT_OT_{name}")


def has_job(name):
    return issubclass(class_of(name), module("operators.base").JobOperator)


def _plain(inputs, units):
    bpy.ops.mesh.primitive_plane_add(size=20 * units)
    bpy.ops.mesh.primitive_cube_add(size=0.3 * units, location=(2 * units, 0, 0.4 * units))
    bpy.context.scene.frame_end = 6


def _scan(inputs, units):
    ridgelift.import_scan(filepath=str(inputs / SCAN))


def _terrain(inputs, units):
    ridgelift.build_terrain(faces=1500)


def _curve(inputs, units):
    line(*np.multiply([(0, 90), (10, 0), (0, -90)], units).tolist())


def _piste(inputs, units):
    ridgelift.add_piste(width=10)
    select(bpy.context.object.parent)


def _footprints(inputs, units):
    ridgelift.import_map(filepath=str(inputs / MAP), runs=False, lifts=False)
    bpy.data.batch_remove(bpy.data.collections["Buildings"].objects)
    ridgelift.update_site()


def _dressed(inputs, units):
    ridgelift.dress_terrain(**LIGHT)


def _hill(inputs, units):
    ridgelift.add_ski_hill(hill="HS72")


def _scanned_hill(inputs, units):
    profile = module("addon.site.hill.hills").profile_of(hill := bpy.context.object)
    points, mesh = module("core.site.hill.synthetic_scan").scan_of(profile, 0), bpy.data.meshes.new("Scan")
    mesh.vertices.add(len(points))
    mesh.vertices.foreach_set("co", ((points + (2, 1, 0)) * units).ravel())
    bpy.context.collection.objects.link(bpy.data.objects.new("Scan", mesh))
    select(hill)


def _character(inputs, units):
    ridgelift.add_toy(toy="MANNEQUIN")


def _preview(inputs, units):
    ridgelift.bake_ragdoll(preview=True)


def _mixed(inputs, units):
    bpy.ops.mesh.primitive_cube_add(size=0.2 * units, location=(3 * units, 0, 0.4 * units))
    bpy.context.object.ridgelift_prop = "BOX"
    select(bpy.data.objects["Cube"])


def _jelly(inputs, units):
    ridgelift.bake_soft_body()


# What each stage starts from, and what is done to that.
_STAGES = {
    "plain": (None, _plain),
    "scan": (None, _scan),
    "terrain": ("scan", _terrain),
    "curve": ("terrain", _curve),
    "piste": ("curve", _piste),
    "overlay": ("terrain", lambda *_: ridgelift.show_overlay(overlay="SLOPE")),
    "footprints": ("terrain", _footprints),
    "dressed": ("terrain", _dressed),
    "textured": (
        "dressed",
        lambda inputs, _: ridgelift.set_ground_textures(layer="TURF", filepath=str(inputs / PHOTO)),
    ),
    "hill": (None, _hill),
    "scanned_hill": ("hill", _scanned_hill),
    "character": ("plain", _character),
    "preview": ("character", _preview),
    "mixed": ("plain", _mixed),
    "mixed_preview": ("mixed", lambda *_: ridgelift.bake_physics(preview=True)),
    "jelly": ("plain", _jelly),
    "flight": ("plain", lambda *_: None),
}


def file_of(stage, inputs, units=1):
    """A .blend with this many units to the metre, which is made once."""
    path, (earlier, build) = inputs / f"{stage} {units}.blend", _STAGES[stage]
    if not path.exists():
        if earlier:
            open_stage(earlier, inputs, units)
        else:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.context.scene.unit_settings.scale_length = 1 / units
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            build(inputs, units)
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def open_stage(stage, inputs, units=1):
    bpy.ops.wm.open_mainfile(filepath=str(file_of(stage, inputs, units)), load_ui=False)
    review(stage, inputs)


def review(stage, inputs):
    if stage == "flight":
        ridgelift.open_flight(filepath=str(inputs / CASES["open_flight"].reads))


def start_editing():
    """Leaves a change that only Edit Mode has so far. Returns whether it has come through."""
    target = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    if target.type == "MESH":
        edited = bmesh.from_edit_mesh(target.data)
        layer = edited.verts.layers.float.new("mine")
        next(iter(edited.verts))[layer] = 1
        return lambda: any("mine" in each.attributes for each in bpy.data.meshes if each.users)
    if target.type == "ARMATURE":
        target.data.edit_bones[0].head_radius = 0.125
        return lambda: target.data.bones[0].head_radius == 0.125
    target.data.splines[0].points[0].radius = 7
    return lambda: target.data.splines[0].points[0].radius == 7


def _own_values(owner, prefix="ridgelift"):
    found = {}
    for name in (name for name in dir(owner) if name.startswith(prefix) and name in owner.bl_rna.properties):
        value = getattr(owner, name)
        if isinstance(value, bpy.types.PropertyGroup):
            found |= {f"{name}.{inner}": each for inner, each in _own_values(value, "").items()}
        elif name != "rna_type":
            found[name] = getattr(value, "name", None) or str(
                value[:] if hasattr(value, "__len__") else value
            )
    return found


def _record_of(owner):
    record = owner.get("ridgelift_record", {}) if owner else {}
    plain = ((name, value) for name, value in record.items() if isinstance(value, int | float | str))
    return sorted(each for each in plain if each[0] != "token")


def _is_moved_in_survey(target):
    georeference = module("addon.scene.georeference").stored(target)
    return bool(georeference and georeference.is_moved)


def _groups_in(material):
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return [node.node_tree.name for node in nodes if getattr(node, "node_tree", None)]


def snapshot():
    """What a user would notice: each object's place and shape in metres at the last frame, and its data."""
    scene, found = bpy.context.scene, {}
    now, scale = scene.frame_current, scene.unit_settings.scale_length
    scene.frame_set(min(scene.frame_end, 6))
    for each in scene.objects:
        shown = each.evaluated_get(bpy.context.evaluated_depsgraph_get())
        corners = np.array(shown.bound_box if each.type == "MESH" and each.visible_get() else [(0, 0, 0)])
        matrix = np.array(shown.matrix_world) * scale
        places = corners @ matrix[:3, :3].T + matrix[:3, 3]
        action = each.animation_data and each.animation_data.action
        facts = {
            "box": np.round([places.min(axis=0), places.max(axis=0)], 3).tolist(),
            "light": round(each.data.energy * scale**2, 1) if getattr(each.data, "type", "") == "SPOT" else 0,
            "links": [getattr(link, "name", None) for link in (each.parent, each.data, action)],
            "hidden": (each.hide_get(), each.hide_render),
            "parts": [each.material_slots.keys(), each.modifiers.keys(), each.vertex_groups.keys()],
            "layers": [_groups_in(slot.material) for slot in each.material_slots],
            "faces": len(each.data.polygons) if each.type == "MESH" else 0,
            "attributes": sorted(
                one.name for one in getattr(each.data, "attributes", ()) if one.name[0] != "."
            ),
            "is_moved": _is_moved_in_survey(each),
            "records": [_record_of(owner) for owner in (each, action)],
        }
        found |= {(each.name, key): value for key, value in (facts | _own_values(each)).items()}
    scene.frame_set(now)
    return found | {("", key): each for key, each in (_own_values(scene) | {"name": scene.name}).items()}
