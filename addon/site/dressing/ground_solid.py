"""The ground for a session in Solid shading, which shows one image for each material and runs no shader.

The terrain gets a picture of its whole cover, and pistes one of tracks. The faces round the viewer are copied
a little above the terrain, each with a repeating picture of its layer. All of this is temporary.
"""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ....core.formats.models import linear_to_srgb, srgb_to_linear
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats
from ....core.site.ground_textures import plain_cover
from ....core.site.ground_textures.catalog import LEVEL, MEAN_COLOR, TEXTURES
from ...scene import attributes, coordinates, records
from ...scene.nodes import new_material
from ...terrain import masks
from . import cover_material, ground_images, ground_layers, ground_material, ground_own_textures
from .surface_materials import PISTE_SNOW, SOLID_NODE

KIND = "solid ground"  # of the temporary images' and materials' records
_RADIUS, _STEP, _LIFT = 32.0, 6.0, 0.015  # metres. The copy is made again after each step.
_CONTRAST = 0.55  # Solid shading has no mipmaps, so a picture with its full contrast would shimmer.
_SIDES = 64, 1024  # the least and the most pixels across the whole cover's picture
_UPRIGHT_NORMAL_Z = 0.7
# Snow has no colours of its own, so its pictures are of its shade: a tint, by the tilt and in hollows.
_SHADE, _SHADE_PER_TILT, _SHADE_IN_HOLLOWS, _SHADE_GRAIN = np.array([0.42, 0.34, 0.22]), (1.6, 1.2), 0.3, 0.06


class Underfoot:
    """A dressed terrain's faces round the viewer. Positions are in the world's units."""

    def __init__(self, context: Any, terrain: Any, mesh: Any, cover: Floats) -> None:
        """Read the terrain's evaluated mesh, which has these masks, and make the object with no faces yet."""
        self._metre = coordinates.units_per_metre(context.scene)
        self._vertices = transform_points(np.array(terrain.matrix_world), attributes.read(mesh, "position"))
        faces = attributes.triangles(mesh)
        corners = self._vertices.astype(np.float32)[faces.T]
        order = np.argsort((lows := corners.min(axis=0))[:, 0])  # so that a strip of them is found quickly
        self._faces, self._lows, self._highs = faces[order], lows[order], corners.max(axis=0)[order]
        self._wests, self._easts = self._lows[:, 0].copy(), np.maximum.accumulate(self._highs[:, 0])
        self._cover = cover
        self._centre = np.full(3, np.inf)
        material = terrain.material_slots[0].material
        copy = bpy.data.meshes.new(f"{terrain.name} Underfoot")
        tiles = [_tile(material, layer) for layer in plain_cover.TINTS]
        for image, _ in tiles:
            copy.materials.append(_solid_only(image))
        self._widths = np.array([width for _, width in tiles]) * self._metre
        self.name = bpy.data.objects.new(copy.name, copy).name

    def move(self, position: Any) -> bool:
        """Copy the faces round a position, if the viewer has gone a step, and return whether that was so."""
        centre = np.array(position, np.float32)
        target: Any = bpy.data.objects.get(self.name)
        if not target or np.linalg.norm(centre - self._centre) < _STEP * self._metre:
            return False
        self._centre, reach = centre, np.float32(_RADIUS * self._metre)
        strip = slice(
            self._easts.searchsorted(centre[0] - reach), self._wests.searchsorted(centre[0] + reach)
        )
        is_near = ((self._lows[strip] < centre + reach) & (self._highs[strip] > centre - reach)).all(axis=1)
        self._fill(target.data, self._faces[strip][is_near])
        return True

    def _fill(self, mesh: Any, faces: Any) -> None:
        """Give the mesh these triangles, each with its layer's material, and projected along an axis."""
        used, renumbered = np.unique(faces, return_inverse=True)
        attributes.set_geometry(
            mesh, self._vertices[used] + (0, 0, _LIFT * self._metre), renumbered.reshape(-1, 3)
        )
        if not len(faces):
            return
        layers = plain_cover.layer_weights(self._cover[faces].mean(axis=1)).argmax(axis=1)
        corners = self._vertices[faces]
        normals = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        is_upright = normals[:, 2] < _UPRIGHT_NORMAL_Z * np.linalg.norm(normals, axis=1)
        axes = np.column_stack([is_upright & (normals[:, 0] > normals[:, 1]), 1 + is_upright])
        uvs = np.take_along_axis(corners, axes[:, None], axis=2) / self._widths[layers, None, None]
        attributes.write(mesh, mesh.uv_layers.new(do_init=False).name, "FLOAT2", uvs, "CORNER")
        attributes.write(mesh, "material_index", "INT", layers, "FACE")
        mesh.shade_smooth()


def start(context: Any, mark_temporary: Callable[[Any], Any]) -> list[Underfoot]:
    """Give the visible dressed terrains and their pistes pictures, and return their ground underfoot."""
    depsgraph, grounds = context.evaluated_depsgraph_get(), []
    for terrain in [each for each in context.view_layer.objects if _shows_cover(each)]:
        mesh = terrain.evaluated_get(depsgraph).data
        if mesh.polygons and (cover := masks.read(mesh)) is not None:
            grounds.append(
                (Underfoot(context, terrain, mesh, cover), terrain, _overview(terrain, mesh, cover))
            )
    for ground, terrain, overview in grounds:  # The scene is changed only now that all of it has been read.
        context.scene.collection.objects.link(mark_temporary(bpy.data.objects[ground.name]))
        _show(terrain.material_slots[0].material, overview)
    if grounds and (piste := records.find(bpy.data.materials, PISTE_SNOW)):
        _show(piste, _image(_shaded("Ski Tracks") * piste.diffuse_color[:3]))
    return [ground for ground, *_ in grounds]


def remove_leftovers() -> None:
    """Delete the temporary images and materials, which also takes them out of the scene's own materials."""
    blocks = *bpy.data.images, *bpy.data.materials
    if found := [each for each in blocks if records.is_a(each, KIND) and not each.library]:
        bpy.data.batch_remove(found)


def _shows_cover(target: Any) -> bool:
    """Return whether an object is a visible mesh with the ground cover."""
    return bool(target.type == "MESH" and ground_material.cover_node_of(target) and target.visible_get())


def _show(material: Any, image: Any) -> None:
    """Have Solid shading show an image on a material, unless the user has put one of their own there."""
    if (node := material.node_tree.nodes.get(SOLID_NODE)) and not node.image:
        node.image = image


def _tint(material: Any, layer: str) -> Floats:
    """Return the linear RGB colour that a layer has in a ground cover material."""
    inputs = cover_material.cover_node(material).inputs
    return np.mean([inputs[name].default_value[:3] for name in plain_cover.TINTS[layer]], axis=0)


def _overview(terrain: Any, mesh: Any, cover: Floats) -> Any:
    """Return an image of the whole cover, laid out by the mesh's active UV map, or None if it has none."""
    if not mesh.uv_layers.active:
        return None
    uvs = np.zeros((len(cover), 2), np.float32)
    uvs[attributes.read(mesh, ".corner_vert")] = attributes.read(mesh, mesh.uv_layers.active.name)
    tints = np.array([_tint(terrain.material_slots[0].material, layer) for layer in plain_cover.TINTS])
    side = int(np.clip(2 ** np.ceil(np.log2(len(cover)) / 2), *_SIDES))
    return _image(plain_cover.splatted(uvs, plain_cover.layer_weights(cover) @ tints, side))


def _tile(material: Any, layer: str) -> tuple[Any, float]:
    """Return a layer's repeating image in its colour, and the metres that it spans."""
    if ground_own_textures.set_name(material, layer):
        record = records.read(cover_material.layer_node(material, layer).node_tree)
        return record["colors"], record["width"]
    texture = ground_layers.texture_of(layer, cover_material.season_of(material))
    if TEXTURES[texture].color_pixels:
        factors = 1 + _CONTRAST * (srgb_to_linear(_pixels(texture, "Colour")) / MEAN_COLOR - 1)
    else:
        factors = _shaded(texture)
    return _image(factors * _tint(material, layer)), TEXTURES[texture].width


def _shaded(texture: str) -> Floats:
    """Return factors on the colour of snow, by which a texture's shape shows without any light."""
    surface = _pixels(texture, "Surface")
    shade = (surface[..., :2] - LEVEL) @ _SHADE_PER_TILT + _SHADE_IN_HOLLOWS * (0.6 - surface[..., 2])
    shade += _SHADE_GRAIN * np.random.default_rng(0).standard_normal(shade.shape)
    return 1 - shade[..., None] * _SHADE


def _pixels(texture: str, part: str) -> Floats:
    """Return the (rows, columns, 3) values of a generated image, as they are stored."""
    image = ground_images.image(texture, part)
    rgba = np.empty((*image.size[:][::-1], 4), np.float32)
    image.pixels.foreach_get(rgba.ravel())
    return rgba[..., :3]


def _image(colors: Floats) -> Any:
    """Return a new temporary image of these linear RGB colours."""
    image: Any = bpy.data.images.new("Solid Ground", *colors.shape[1::-1])
    rgba = np.ones((*colors.shape[:2], 4), np.float32)
    rgba[..., :3] = linear_to_srgb(colors.clip(0, 1).astype(np.float32))
    image.pixels.foreach_set(rgba.ravel())
    records.write(image, KIND)
    return image


def _solid_only(image: Any) -> Any:
    """Return a new temporary material that shows an image in Solid shading, and is invisible in any other."""
    material, nodes = new_material("Solid Ground", KIND)
    nodes.add("ShaderNodeOutputMaterial", {"Surface": nodes.add("ShaderNodeBsdfTransparent")[0]})
    nodes.tree.nodes.active = nodes.add("ShaderNodeTexImage", image=image)[0].node
    return material
