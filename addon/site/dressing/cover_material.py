"""The material round the ground cover group: its layers, its colours through the seasons, and its scale.

Its nodes are found by their names, and any that the user has removed is left out. A colour or a layer that
the user has changed stays as it is in every season.
"""

from typing import Any

import numpy as np

from ....core.site.dressing.results import COLORS
from ...scene import records
from ...scene.node_groups import Graph
from ...scene.nodes import new_material, srgb
from ...terrain import landscapes, terrains
from . import cover_shader, ground_layers, ground_projection, surface_materials

KIND = "ground cover"  # of its record
_PROJECTION = "Projection"  # the name of a node
_PALETTES = {  # sRGB, where a season differs from `COLORS`
    "SUMMER": {},
    "SPRING": {"Grass": "526A31", "Dry Grass": "7B7650", "Forest": "3E4F28"},
    "AUTUMN": {"Grass": "646338", "Dry Grass": "86734A", "Forest": "4A4829", "Litter": "6B4D2E"},
    "WINTER": {"Grass": "605C3E", "Dry Grass": "7A6C4C", "Forest": "3C3E29", "Rock": "5C5B5D"},
}
_SAME_COLOR = 1e-4


def palette_of(season: str) -> dict[str, Any]:
    """Return a season's linear RGBA colours, by the names of the ground cover group's inputs."""
    return {name: srgb(code) for name, code in (COLORS | _PALETTES[season]).items()}


def new(terrain: Any, season: str) -> Any:
    """Return a new material with a season's layers, fed by the terrain's normal map if it has one."""
    material, _ = new_material(f"{terrain.name} Cover", KIND, COLORS["Grass"])
    nodes = Graph(material.node_tree)
    projection = nodes.add("ShaderNodeGroup", node_tree=ground_projection.group(), name=_PROJECTION)
    inputs = {name: projection[name] for name in cover_shader.PROJECTION_INPUTS}
    inputs["Normal"] = projection["Mesh Normal"]
    if normal_map := landscapes.record_of(terrain).get("normals"):
        texture = nodes.add("ShaderNodeTexImage", image=normal_map, extension="EXTEND")
        fine_normal = nodes.add("ShaderNodeNormalMap", {"Color": texture["Color"]}, space="OBJECT")[0]
        # The map is of the natural ground, so earthworks keep the mesh's own normal.
        inputs["Normal"] = nodes.mix(nodes.attribute(terrains.CUT)["Fac"], fine_normal, inputs["Normal"])
        inputs["Hollow"] = texture["Alpha"]
    for layer in ground_layers.LAYERS:
        uv = projection["Broad" if layer == "Snow" else "Fine"]  # Smooth snow would show the cells' seams.
        tree = ground_layers.group(layer, season)
        outputs = nodes.add("ShaderNodeGroup", {0: uv}, node_tree=tree, name=layer, label=layer)
        inputs |= {f"{layer} {name}": outputs[name] for name in ground_layers.OUTPUTS}
    surface_materials.finish(nodes, nodes.call(cover_shader.group(), inputs))
    return material


def cover_node(material: Any) -> Any:
    """Return the material's node for the ground cover group, of this or an older version, or None."""
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP")
    return next((node for node in groups if records.is_a(node.node_tree, *cover_shader.KINDS)), None)


def layer_node(material: Any, layer: str) -> Any:
    """Return the material's group node for one of its layers, or None."""
    node = material.node_tree.nodes.get(layer)
    return node if node and node.type == "GROUP" else None


def season_of(material: Any) -> str:
    """Return the season that the material was last set to."""
    return str(records.read(material).get("season", "SUMMER"))


def set_season(material: Any, season: str) -> None:
    """Give the material a season's colours and textures, wherever it still has those of the last one."""
    inputs = cover_node(material).inputs
    before, after = palette_of(season_of(material)), palette_of(season)
    for name in COLORS:
        if name in inputs and np.allclose(inputs[name].default_value, before[name], atol=_SAME_COLOR):
            inputs[name].default_value = after[name]
    for layer in ground_layers.LAYERS:
        node = layer_node(material, layer)
        is_generated = node and ground_layers.is_generated(node.node_tree)
        if is_generated and node.node_tree != (tree := ground_layers.group(layer, season)):
            node.node_tree = tree
    records.update(material, season=season)
    material.diffuse_color = after["Snow" if season == "WINTER" else "Grass"]


def scale_input(material: Any) -> Any:
    """Return the socket with the metres of texture in a unit of the world, or None."""
    node = material.node_tree.nodes.get(_PROJECTION)
    return node and node.inputs.get("Metres per Unit")
