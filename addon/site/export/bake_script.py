"""The script with which a second Blender bakes a terrain's colours in Cycles, while the first stays live.

That Blender has no extensions, so this imports nothing of Ridgelift's. Its arguments are a .blend, the name
of an object in it, the UV map to bake to, the picture's size, and the .npy file for its 8-bit sRGB pixels.
"""

import os
import sys
import threading
from pathlib import Path
from typing import Any

import bpy
import numpy as np

_MARGIN = 8  # pixels
_MAX_TEXTURED_PIXEL = 0.1  # In larger pixels, the ground's fine textures would be only noise.


def _quit_with_the_job() -> None:
    """End this process once its standard input closes, as it does when the export is cancelled."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _prepare(material: Any, image: Any, pixel_size: float) -> None:
    """Make the image the material's bake target, and switch off its haze, bumps and metal."""
    if bpy.app.version < (5, 0) and not material.use_nodes:
        material.use_nodes = True
        for node in material.node_tree.nodes:
            if node.type == "BSDF_PRINCIPLED":
                node.inputs["Base Color"].default_value = material.diffuse_color
    tree = material.node_tree
    target = tree.nodes.new("ShaderNodeTexImage")
    tree.nodes.active = target
    target.image = image
    target.select = True
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree:
            kind = node.node_tree.get("ridgelift_record", {}).get("kind", "")
            node.mute |= kind == "haze"
            if kind.endswith(" layer") and pixel_size > _MAX_TEXTURED_PIXEL:
                for link in node.outputs[0].links:  # Without it, the layer has its mean colour.
                    tree.links.remove(link)
        elif node.type == "BSDF_PRINCIPLED":
            node.inputs["Metallic"].default_value = 0  # A metal has no diffuse colour.
            for link in node.inputs["Normal"].links:  # Bumps are most of the cost, and change no colour.
                tree.links.remove(link)


def main(blend: str, name: str, uv_map: str, size: str, output: str) -> None:
    """Bake the diffuse colour of the object's materials, alone in an empty scene."""
    threading.Thread(target=_quit_with_the_job, daemon=True).start()
    context: Any = bpy.context
    data: Any = bpy.data
    bpy.ops.wm.read_homefile(use_empty=True)
    with data.libraries.load(blend) as (_, loaded):
        loaded.objects = [name]
    (terrain,) = loaded.objects
    for painted in map(np.load, Path(blend).parent.glob("painted_*.npz")):
        if image := data.images.get(str(painted["name"])):
            image.scale(*painted["size"].tolist())
            image.pixels.foreach_set(painted["pixels"])
    image = data.images.new("Baked", int(size), int(size))
    pixel_size = max(terrain.dimensions) / int(size)
    for slot, material in enumerate(list(terrain.data.materials)):
        terrain.data.materials[slot] = material.copy() if material else data.materials.new("Default")
        _prepare(terrain.data.materials[slot], image, pixel_size)
    scene = context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 1
    scene.cycles.use_denoising = False
    scene.collection.objects.link(terrain)
    terrain.select_set(True)
    context.view_layer.objects.active = terrain
    bpy.ops.object.bake(
        type="DIFFUSE", pass_filter={"COLOR"}, uv_layer=uv_map, margin=_MARGIN, margin_type="EXTEND"
    )
    rgba = np.empty((int(size), int(size), 4), np.float32)
    image.pixels.foreach_get(rgba.ravel())
    draft = Path(output).with_stem("draft")
    np.save(draft, np.rint(255 * rgba[..., :3]).astype(np.uint8))
    draft.replace(output)


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
