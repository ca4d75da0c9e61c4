"""Joining a scatter's proxies, the coarsest of its models, into plain meshes."""

from dataclasses import dataclass
from typing import Any, Self

import bpy
import numpy as np

from ....core.runtime.arrays import Floats, Integers
from ...runtime import compat
from ...scene import attributes, scatters


@dataclass(frozen=True)
class JoinedProxies:
    """The far plants that the viewport shows of a scatter, and the triangles of all its proxies."""

    matrices: Floats  # (plants, 4, 4), in the scatter's space
    models: Integers  # the index of each plant's proxy
    starts: Integers  # (proxies + 1,): where each one's triangles begin
    corners: Floats  # (triangles, 3, 3)
    uvs: Floats  # (triangles, 3, 2)
    slots: Integers  # each triangle's index into `materials`
    materials: list[Any]

    @classmethod
    def of(cls, scatter: Any, depsgraph: Any) -> Self:
        """Return the proxies of those of a scatter's plants that its budget lets it show at any distance."""
        materials: list[Any] = []
        corners, uvs, slots = [np.empty((0, 3, 3))], [np.empty((0, 3, 2))], [np.empty(0, int)]
        for model in scatters.models_of(scatter, len(scatters.LEVELS) - 1):
            mesh = model.evaluated_get(depsgraph).data if model.type == "MESH" else None
            if not (mesh and mesh.polygons):
                corners.append(corners[0])
                continue
            loops = attributes.triangle_loops(mesh)
            corners.append(attributes.read(mesh, "position")[attributes.triangles(mesh)])
            layer = mesh.uv_layers.active
            uvs.append(attributes.read(mesh, layer.name)[loops] if layer else np.zeros((len(loops), 3, 2)))
            material = next((each.original for each in mesh.materials if each), None)
            materials += [] if material in materials else [material]
            slots.append(np.full(len(loops), materials.index(material)))
        most = compat.modifier_input(scatter.modifiers[0], "Most in Viewport")
        found = list(scatters.instances_of(scatter, np.arange(len(scatter.data.vertices)) < most))
        found = [(index, matrices) for index, matrices in found if index < len(corners) - 1]
        return cls(
            np.concatenate([np.empty((0, 4, 4)), *(matrices for _, matrices in found)]).astype(np.float32),
            np.repeat([index for index, _ in found], [len(matrices) for _, matrices in found]),
            np.cumsum(list(map(len, corners))),
            np.concatenate(corners).astype(np.float32),
            np.concatenate(uvs),
            np.concatenate(slots),
            materials,
        )

    def mesh(self, name: str, plants: Integers) -> Any:
        """Return a new mesh with the proxies of some of the plants."""
        counts = np.diff(self.starts)[self.models[plants]]
        triangles = np.arange(counts.sum()) + (self.starts[self.models[plants] + 1] - counts.cumsum()).repeat(
            counts
        )
        matrices = self.matrices[plants.repeat(counts), :3]
        vertices = self.corners[triangles] @ matrices[:, :, :3].swapaxes(1, 2) + matrices[:, None, :, 3]
        mesh = bpy.data.meshes.new(name)
        attributes.set_geometry(mesh, vertices.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))
        mesh.uv_layers.new(name="UVMap", do_init=False)
        attributes.write(mesh, "UVMap", "FLOAT2", self.uvs[triangles], "CORNER")
        attributes.write(mesh, "material_index", "INT", self.slots[triangles], "FACE")
        for material in self.materials:
            mesh.materials.append(material)
        return mesh
