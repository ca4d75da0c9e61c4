"""The attributes by which the materials of pistes and roads know their way across and along the surface."""

from typing import Any, NamedTuple

import numpy as np

from ...core.site.results import PisteSurface
from ..scene import attributes
from ..scene.node_groups import Graph
from ..scene.nodes import Socket

UV_MAP = "Lane"
TILE = 13.0, 32.0, 1.0  # metres across and along, in a unit of that map


class Lane(NamedTuple):
    """A shader's sockets for a place on a piste or a road, in metres."""

    uv: Socket
    across: Socket  # from the centre line
    along: Socket
    half_width: Socket
    to_edge: Socket  # of its own strip
    inset: Socket  # from the edge of all the strips that join there


def write(mesh: Any, surface: PisteSurface) -> None:
    """Give the mesh of a piste or a road its UV map and its attributes."""
    uvs = np.column_stack([surface.across, surface.along]) / TILE[:2]
    attributes.write(mesh, mesh.uv_layers.new(name=UV_MAP).name, "FLOAT2", uvs[surface.mesh.faces], "CORNER")
    columns = {
        "across": surface.across + surface.half_widths.max(initial=0),
        "gradient": surface.gradients,
        "half_width": surface.half_widths,
        "inset": surface.insets,
    }
    for name, values in columns.items():
        attributes.write(mesh, name, "FLOAT", values)


def read(nodes: Graph) -> Lane:
    """Return the sockets for what `write` has stored."""
    uv = nodes.add("ShaderNodeUVMap", uv_map=UV_MAP)[0]
    across, along, _ = nodes.split(nodes.vector("MULTIPLY", uv, TILE))
    half_width = nodes.attribute("half_width")["Fac"]
    to_edge = nodes.math("SUBTRACT", half_width, nodes.math("ABSOLUTE", across))
    # A narrow strip may have vertices only along its edges, where the stored inset is 0.
    inset = nodes.math("MAXIMUM", to_edge, nodes.attribute("inset")["Fac"])
    return Lane(uv, across, along, half_width, to_edge, inset)
