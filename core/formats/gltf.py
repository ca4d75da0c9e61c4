"""Writing binary glTF 2.0 (.glb) with instances and levels of detail, which trimesh cannot write.

Ridgelift has Z up and glTF has Y up. Positions and rotations are given with Z up, and are converted here.
The parts of a glTF refer to each other by their indices in its top-level arrays.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats, Integers

# These are the specification's.
_ACCESSOR_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
_FLOAT = 5126
_UNSIGNED_INT = 5125
_CLAMP_TO_EDGE = 33071
_ALIGNMENT = 4  # bytes
_FILE_HEADER = struct.Struct("<4sII")  # the signature, the version and the file's length
_CHUNK_HEADER = struct.Struct("<I4s")  # the chunk's length and its type


def y_up(vectors: Floats) -> Floats:
    """Return (n, 3) vectors that have Z up in glTF's frame, as (x, z, -y)."""
    return vectors[:, [0, 2, 1]] * (1, 1, -1)


class Gltf:
    """A glTF file that is being built. Add its materials, meshes and nodes, and then call `as_bytes`."""

    def __init__(self) -> None:
        self._arrays: defaultdict[str, list[Any]] = defaultdict(list)  # the JSON's top-level arrays
        self._buffer = bytearray()

    def material(
        self,
        name: str,
        color: Iterable[float] = (1, 1, 1, 1),
        roughness: float = 0.9,
        picture: bytes = b"",
        normals: bytes = b"",
    ) -> int:
        """Add a double-sided, non-metallic material, and return its index.

        `color` is linear RGBA. `picture` and `normals` are PNG files of the base colour and the normal map.
        """
        pbr: dict[str, Any] = {
            "baseColorFactor": list(color),
            "metallicFactor": 0,
            "roughnessFactor": roughness,
        }
        if picture:
            pbr["baseColorTexture"] = self._add_texture(picture)
        material = {"name": name, "pbrMetallicRoughness": pbr, "doubleSided": True}
        if normals:
            material["normalTexture"] = self._add_texture(normals)
        return self._append("materials", material)

    def mesh(
        self, vertices: Floats, faces: Integers, material: int | None = None, **attributes: Floats
    ) -> int:
        """Add a triangle mesh, and return its index.

        `attributes` are further values of each vertex under glTF's names, such as NORMAL. Unlike `vertices`,
        they must already have Y up.
        """
        attributes = {"POSITION": y_up(vertices), **attributes}
        primitive = {
            "attributes": {name: self._add_accessor(values) for name, values in attributes.items()},
            "indices": self._add_accessor(faces.ravel()),
        }
        if material is not None:
            primitive["material"] = material
        return self._append("meshes", {"primitives": [primitive]})

    def node(self, name: str, mesh: int, coarser: list[int] | None = None) -> int:
        """Add a node that shows a mesh, and return its index. `coarser` are the nodes of its lower LODs."""
        node = {"name": name, "mesh": mesh}
        if coarser:
            node["extensions"] = {"MSFT_lod": {"ids": coarser}}
        return self._append("nodes", node)

    def instances(self, name: str, mesh: int, positions: Floats, rotations: Floats, scales: Floats) -> int:
        """Add a node that shows a mesh many times, and return its index. `rotations` are WXYZ quaternions."""
        transforms = {
            "TRANSLATION": y_up(positions),
            "ROTATION": np.column_stack([y_up(rotations[:, 1:]), rotations[:, 0]]),  # glTF has W last.
            "SCALE": scales[:, [0, 2, 1]],
        }
        accessors = {key: self._add_accessor(values) for key, values in transforms.items()}
        extensions = {"EXT_mesh_gpu_instancing": {"attributes": accessors}}
        return self._append("nodes", {"name": name, "mesh": mesh, "extensions": extensions})

    def as_bytes(self, scenes: dict[str, list[int]], origin: ArrayLike) -> bytes:
        """Return the .glb file, given the nodes of each scene by its name. A viewer shows the first scene.

        `origin` is the position of the file's origin in survey metres: east, north and up.
        """
        extras = {"survey_origin": np.array(origin, float).tolist()}
        extensions = {name for node in self._arrays["nodes"] for name in node.get("extensions", ())}
        document = {
            "asset": {"version": "2.0", "generator": "Ridgelift"},
            "scene": 0,
            "scenes": [{"name": name, "nodes": nodes, "extras": extras} for name, nodes in scenes.items()],
            "buffers": [{"byteLength": len(self._buffer)}],
            **self._arrays,
        }
        if extensions:
            document["extensionsUsed"] = sorted(extensions)
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % _ALIGNMENT)
        json_chunk = _CHUNK_HEADER.pack(len(text), b"JSON") + text
        chunks = json_chunk + _CHUNK_HEADER.pack(len(self._buffer), b"BIN") + self._buffer
        return _FILE_HEADER.pack(b"glTF", 2, _FILE_HEADER.size + len(chunks)) + chunks

    def _append(self, array_name: str, entry: object) -> int:
        """Append an entry to one of the top-level arrays, and return its index."""
        self._arrays[array_name].append(entry)
        return len(self._arrays[array_name]) - 1

    def _add_buffer_view(self, data: bytes) -> int:
        """Append bytes to the binary buffer, and return the index of the view of them."""
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)}
        self._buffer += data + bytes(-len(data) % _ALIGNMENT)
        return self._append("bufferViews", view)

    def _add_accessor(self, values: Floats | Integers) -> int:
        """Store a flat array of indices or an (n, k) array of floats, and return its accessor's index."""
        is_index = values.ndim == 1
        rows = values.astype("<u4" if is_index else "<f4").reshape(len(values), -1)
        accessor = {
            "bufferView": self._add_buffer_view(rows.tobytes()),
            "componentType": _UNSIGNED_INT if is_index else _FLOAT,
            "min": rows.min(axis=0).tolist(),
            "max": rows.max(axis=0).tolist(),
            "count": len(rows),
            "type": _ACCESSOR_TYPES[rows.shape[1]],
        }
        return self._append("accessors", accessor)

    def _add_texture(self, png: bytes) -> dict[str, int]:
        """Store a PNG file as a texture that does not repeat, and return a material's reference to it."""
        image = self._append("images", {"bufferView": self._add_buffer_view(png), "mimeType": "image/png"})
        sampler = self._append("samplers", {"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE})
        return {"index": self._append("textures", {"source": image, "sampler": sampler})}
