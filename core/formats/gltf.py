"""Writing binary glTF 2.0 (.glb) with instances and levels of detail, which trimesh cannot write.

Ridgelift has Z up and glTF has Y up. Positions and rotations are given with Z up, and are converted here.
The parts of a glTF refer to each other by their indices in its top-level arrays.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError
from .models import Material, Surface, Texture, v_down, y_up
from .png import PNG_SIGNATURE

# These are the specification's.
_ACCESSOR_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
_FLOAT = 5126
_UNSIGNED_INT = 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_CLAMP_TO_EDGE, _REPEAT = 33071, 10497
_LINEAR, _TRILINEAR = 9729, 9987
_ROUGHNESS_CHANNEL, _METALLIC_CHANNEL = 1, 2
_ALIGNMENT = 4  # bytes
_MAX_LENGTH = 2**32 - 1  # bytes
_FILE_HEADER = struct.Struct("<4sII")  # the signature, the version and the file's length
_CHUNK_HEADER = struct.Struct("<I4s")  # the chunk's length and its type


class Gltf:
    """A glTF file that is being built. Add its meshes and nodes, and then call `as_bytes`."""

    def __init__(self) -> None:
        self._arrays: defaultdict[str, list[Any]] = defaultdict(list)  # the JSON's top-level arrays
        self._buffer = bytearray()
        self._indices: dict[Material | Texture, int] = {}  # of those that have been added

    def mesh(self, name: str, surfaces: Sequence[Surface]) -> int:
        """Add a mesh with its materials and their textures, and return its index."""
        return self._append("meshes", {"name": name, "primitives": list(map(self._primitive, surfaces))})

    def node(self, name: str, mesh: int, coarser: Sequence[int] = (), position: Floats | None = None) -> int:
        """Add a node that shows a mesh, and return its index. `coarser` are the nodes of its lower LODs."""
        node = {"name": name, "mesh": mesh}
        if coarser:
            node["extensions"] = {"MSFT_lod": {"ids": list(coarser)}}
        if position is not None:
            node["translation"] = y_up(position[None])[0].tolist()
        return self._append("nodes", node)

    def instances(
        self, name: str, meshes: Sequence[int], positions: Floats, rotations: Floats, scales: Floats
    ) -> int:
        """Add a node that shows a mesh many times, and return its index. `rotations` are WXYZ quaternions.

        Any meshes after the first are its lower LODs.
        """
        transforms = {
            "TRANSLATION": y_up(positions),
            "ROTATION": np.column_stack([y_up(rotations[:, 1:]), rotations[:, 0]]),  # glTF has W last.
            "SCALE": scales[:, [0, 2, 1]],
        }
        accessors = {key: self._add_accessor(values) for key, values in transforms.items()}
        extensions = {"EXT_mesh_gpu_instancing": {"attributes": accessors}}
        coarser = [
            self._append("nodes", {"name": f"{name}_LOD{number}", "mesh": mesh, "extensions": extensions})
            for number, mesh in enumerate(meshes[1:], 1)
        ]
        lods = {"MSFT_lod": {"ids": coarser}} if coarser else {}
        return self._append("nodes", {"name": name, "mesh": meshes[0], "extensions": extensions | lods})

    def as_bytes(
        self, scenes: dict[str, list[int]], origin: ArrayLike, credit: str = "", **extras: float
    ) -> bytes:
        """Return the .glb file, given the nodes of each scene by its name. A viewer shows the first scene.

        `origin` is the position of the file's origin in survey metres: east, north and up. It is stored in
        each scene, with any other `extras`. `credit` is the copyright notice of its data.
        """
        facts = {"survey_origin": np.array(origin, float).tolist(), **extras}
        extensions = {name for node in self._arrays["nodes"] for name in node.get("extensions", ())}
        document = {
            "asset": {"version": "2.0", "generator": "Ridgelift"} | ({"copyright": credit} if credit else {}),
            "scene": 0,
            "scenes": [{"name": name, "nodes": nodes, "extras": facts} for name, nodes in scenes.items()],
            "buffers": [{"byteLength": len(self._buffer)}],
            **self._arrays,
        }
        if extensions:
            document["extensionsUsed"] = sorted(extensions)
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % _ALIGNMENT)
        length = _FILE_HEADER.size + 2 * _CHUNK_HEADER.size + len(text) + len(self._buffer)
        if length > _MAX_LENGTH:
            raise RidgeliftError("it is too large for a .glb, which holds at most 4 GB")
        json_chunk = _CHUNK_HEADER.pack(len(text), b"JSON"), text
        binary_chunk = _CHUNK_HEADER.pack(len(self._buffer), b"BIN"), self._buffer
        return b"".join([_FILE_HEADER.pack(b"glTF", 2, length), *json_chunk, *binary_chunk])

    def _append(self, array_name: str, entry: object) -> int:
        """Append an entry to one of the top-level arrays, and return its index."""
        self._arrays[array_name].append(entry)
        return len(self._arrays[array_name]) - 1

    def _primitive(self, surface: Surface) -> dict[str, Any]:
        """Store a surface's arrays, and return the entry for it in a mesh."""
        attributes = {"POSITION": y_up(surface.vertices).astype(np.float32)}
        if surface.normals is not None:
            attributes["NORMAL"] = y_up(surface.normals)
        if surface.tangents is not None:
            attributes["TANGENT"] = np.column_stack([y_up(surface.tangents), surface.tangents[:, 3]])
        if surface.uvs is not None:
            attributes["TEXCOORD_0"] = v_down(surface.uvs)
        if surface.colors is not None:
            attributes["COLOR_0"] = surface.colors.clip(0, 1)
        accessors = {name: self._add_accessor(values, _VERTEX_BUFFER) for name, values in attributes.items()}
        low, high = bounds_of(attributes["POSITION"])
        self._arrays["accessors"][accessors["POSITION"]] |= {"min": low.tolist(), "max": high.tolist()}
        indices = self._add_accessor(surface.faces.ravel(), _INDEX_BUFFER)
        material = {"material": self._material(surface.material)} if surface.material else {}
        return {"attributes": accessors, "indices": indices, **material}

    def _material(self, material: Material) -> int:
        """Return the index of a material, which is added if it is new. All are double-sided."""
        if material in self._indices:
            return self._indices[material]
        pbr: dict[str, Any] = {
            "baseColorFactor": list(material.color),
            "metallicFactor": material.metallic,
            "roughnessFactor": material.roughness,
        }
        entry: dict[str, Any] = {"name": material.name, "pbrMetallicRoughness": pbr, "doubleSided": True}
        for holder, key, texture in (
            (pbr, "baseColorTexture", material.color_texture),
            (pbr, "metallicRoughnessTexture", _metallic_roughness(material)),
            (entry, "normalTexture", material.normal_texture),
            (entry, "emissiveTexture", material.emission_texture),
        ):
            if texture:
                holder[key] = {"index": self._texture(texture)}
        if any(material.emission):
            entry["emissiveFactor"] = list(material.emission)
        if material.is_cutout or material.color[3] < 1:
            entry["alphaMode"] = "MASK" if material.is_cutout else "BLEND"
        self._indices[material] = self._append("materials", entry)
        return self._indices[material]

    def _texture(self, texture: Texture) -> int:
        """Return the index of a texture, which is added if it is new."""
        from .textures import file_of  # It loads GDAL, which a mesh without textures does not need.

        if texture not in self._indices:
            data = file_of(texture)
            kind = "image/png" if data.startswith(PNG_SIGNATURE) else "image/jpeg"
            image = self._append("images", {"bufferView": self._add_buffer_view(data), "mimeType": kind})
            wrap = _REPEAT if texture.repeats else _CLAMP_TO_EDGE
            filters = {"magFilter": _LINEAR, "minFilter": _TRILINEAR}
            sampler = self._append("samplers", {"wrapS": wrap, "wrapT": wrap, **filters})
            self._indices[texture] = self._append("textures", {"source": image, "sampler": sampler})
        return self._indices[texture]

    def _add_buffer_view(self, data: bytes, target: int | None = None) -> int:
        """Append bytes to the binary buffer, and return the index of the view of them."""
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)}
        self._buffer += data + bytes(-len(data) % _ALIGNMENT)
        return self._append("bufferViews", view | ({"target": target} if target else {}))

    def _add_accessor(self, values: Floats | Integers, target: int | None = None) -> int:
        """Store a flat array of indices or an (n, k) array of floats, and return its accessor's index."""
        is_index = values.ndim == 1
        rows = values.astype("<u4" if is_index else "<f4", copy=False).reshape(len(values), -1)
        accessor = {
            "bufferView": self._add_buffer_view(rows.tobytes(), target),
            "componentType": _UNSIGNED_INT if is_index else _FLOAT,
            "count": len(rows),
            "type": _ACCESSOR_TYPES[rows.shape[1]],
        }
        return self._append("accessors", accessor)


def _metallic_roughness(material: Material) -> Texture | None:
    """Return one texture with the roughness in green and the metalness in blue, or None if neither varies."""
    sources = {_ROUGHNESS_CHANNEL: material.roughness_texture, _METALLIC_CHANNEL: material.metallic_texture}
    used = {channel: source for channel, source in sources.items() if source}
    if not used:
        return None
    first, _ = next(iter(used.values()))
    if all(used.get(channel) == (first, channel) for channel in sources):
        return first
    from .textures import pixels_of, resized_nearest

    planes = {channel: pixels_of(texture)[..., index] for channel, (texture, index) in used.items()}
    shape = max(plane.shape for plane in planes.values())
    packed = np.full((*shape, 3), 255, np.uint8)
    for channel, plane in planes.items():
        packed[..., channel] = resized_nearest(plane, shape)
    return Texture(packed, first.repeats)
