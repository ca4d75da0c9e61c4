"""Meshes that hold models together with the points at which a Geometry Nodes modifier instances them.

Such a mesh begins with a loose vertex for each instance, whose attributes are its `turn`, its `size` and the
`shape`, the number of its model. The models' faces follow, each with that `model` number and its `detail`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.modelling.model import COARSE, FINE, Model, join
from ..scene import attributes
from ..scene.node_groups import Graph, ensure_group
from ..scene.nodes import Socket

FULL_DETAIL = "Full Detail in Viewport"  # the modifiers' input
ALWAYS_SHOWN = 2  # the `level` of a point whose instance the viewport shows too


def fill(mesh: Any, points: Floats, models: Sequence[Model]) -> Model:
    """Replace a mesh's geometry with some points and models, and return those models as one."""
    whole = join(*models)
    vertices, quads = whole.mesh
    attributes.set_geometry(mesh, np.vstack([points, vertices]), quads + len(points))
    numbers = np.repeat(np.arange(len(models)), [len(each.details) for each in models])
    attributes.write(mesh, "model", "INT", numbers, "FACE")
    attributes.write(mesh, "detail", "INT8", whole.details, "FACE")
    attributes.write(mesh, "sharp_face", "BOOLEAN", ~whole.is_smooth, "FACE")
    return whole


def write_points(mesh: Any, name: str, data_type: str, values: Any, first: int = 0) -> None:
    """Write an attribute that has these values from the vertex `first` on, and is 0 elsewhere."""
    padded = np.zeros((len(mesh.vertices), *np.shape(values)[1:]), np.float32)
    padded[first : first + len(values)] = values
    attributes.write(mesh, name, data_type, padded)


def is_fine(model: Model) -> bool:
    """Return whether the viewport shows nothing of a model."""
    return bool((model.details == FINE).all())


def models_in(nodes: Graph, mesh: Socket, full_detail: Socket) -> Any:
    """Return the outputs "Models", with an instance of each model in order, and "Is Shown", for a point."""
    inputs = {"Mesh": "NodeSocketGeometry", "Full Detail": False}
    outputs = {"Models": "NodeSocketGeometry", "Is Shown": False}
    group = ensure_group("part models", inputs, outputs, _build_models, "GeometryNodeTree")
    return nodes.call(group, {0: mesh, 1: full_detail})


def _build_models(nodes: Graph, inputs: Any) -> tuple[Socket, Socket]:
    """Return a mesh's models at the present level of detail, and which of its points are shown at that."""
    is_coarse = nodes.math("GREATER_THAN", nodes.add("GeometryNodeIsViewport")[0], inputs["Full Detail"])
    hidden_detail = nodes.weighted_sum(COARSE, (is_coarse, FINE - COARSE))
    is_hidden = nodes.math("COMPARE", nodes.named_attribute("detail", "INT"), hidden_detail, 0.5)
    numbered = {0: inputs["Mesh"], "Group ID": nodes.named_attribute("model", "INT")}
    models = nodes.add("GeometryNodeSplitToInstances", numbered, domain="FACE")[0]
    shown = nodes.add("GeometryNodeDeleteGeometry", {0: models, "Selection": is_hidden}, domain="FACE")[0]
    # A point's `level` is 2 if it is always shown, 1 if only at full detail, and 0 if it is no instance.
    return shown, nodes.math("GREATER_THAN", nodes.named_attribute("level", "INT"), is_coarse)


def write_instances(mesh: Any, shapes: Any, is_fine: Any) -> None:
    """Mark a mesh's first points as instances of these models, some of which the viewport leaves out."""
    write_points(mesh, "shape", "INT", shapes)
    write_points(mesh, "level", "INT8", np.where(is_fine, 1, ALWAYS_SHOWN))
