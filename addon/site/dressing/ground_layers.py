"""The ground's layers, such as rock and turf. Each is a shader node group that shows one set of textures.

A layer takes a Vector in metres. Its Colour is a factor about 1, which the ground cover multiplies by a
colour of its own. Its Surface has the normal's X and Y, and the height from 0 to 1.
"""

from functools import partial
from typing import Any

from ....core.site.ground_textures.catalog import LEVEL, MEAN_COLOR, MOTTLE, TEXTURES
from ...scene import records
from ...scene.node_groups import VECTOR, WHITE, Graph, ensure_group
from ...scene.nodes import Socket
from . import ground_images

ROUGHNESS = {"Turf": 0.92, "Litter": 0.9, "Rock": 0.8, "Scree": 0.88, "Gravel": 0.65, "Snow": 0.62}
LAYERS = tuple(ROUGHNESS)
INPUTS = {"Vector": VECTOR}
OUTPUTS = {"Colour": WHITE, "Surface": VECTOR, "Roughness": 0.0}
_SEASONAL = {  # the textures of the layers that change
    "Turf": {
        "SPRING": "Spring Turf",
        "SUMMER": "Summer Turf",
        "AUTUMN": "Autumn Turf",
        "WINTER": "Autumn Turf",
    },
    "Litter": dict.fromkeys(("SPRING", "SUMMER", "WINTER"), "Summer Litter") | {"AUTUMN": "Autumn Litter"},
}


def texture_of(layer: str, season: str = "SUMMER") -> str:
    """Return the name of the generated texture that a layer has in a season."""
    return _SEASONAL[layer][season] if layer in _SEASONAL else layer


def group(layer: str, season: str = "SUMMER") -> Any:
    """Return the file's group for a layer in a season, which is made if need be."""
    texture = texture_of(layer, season)
    tree = ensure_group(f"{texture.lower()} layer", INPUTS, OUTPUTS, partial(_build, layer, texture))
    if "width" not in records.read(tree):  # The relief reads these two.
        tree.use_fake_user = True  # Another season would leave it unused, and unsaved.
        records.update(tree, width=TEXTURES[texture].width, heights=ground_images.image(texture, "Surface"))
    return tree


def is_generated(tree: Any) -> bool:
    """Return whether a node group is one of those that `group` makes."""
    return records.is_a(tree, *(f"{texture.lower()} layer" for texture in TEXTURES))


def surface(nodes: Graph, texture: str, uv: Socket) -> Socket:
    """Return a generated texture's normal's X and Y, and its height. It repeats for each unit of `uv`."""
    span = 2 * TEXTURES[texture].tilt
    encoded = nodes.sample(ground_images.image(texture, "Surface"), uv)
    return nodes.vector("MULTIPLY_ADD", encoded, (span, span, 1), (-LEVEL * span, -LEVEL * span, 0))


def mottle(nodes: Graph, position: Socket, tiles_per_metre: float) -> Socket:
    """Return three unrelated noises about 0, as a vector. They rarely pass 0.4."""
    noises = nodes.sample(ground_images.image(MOTTLE, "Surface"), nodes.scaled(position, tiles_per_metre))
    return nodes.vector("SUBTRACT", noises, (0.5, 0.5, 0.5))


def _build(layer: str, texture: str, nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return a generated layer's Colour, Surface and Roughness."""
    uv = nodes.scaled(inputs["Vector"], 1 / TEXTURES[texture].width)
    color = WHITE
    if TEXTURES[texture].color_pixels:
        color = nodes.scaled(nodes.sample(ground_images.image(texture, "Colour"), uv), 1 / MEAN_COLOR)
    return color, surface(nodes, texture, uv), ROUGHNESS[layer]
