"""A binary glTF with instances and levels of detail, which trimesh cannot write. Input is Z up."""

import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats, Integers

_KINDS = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
_FLOAT, _INDEX = 5126, 5125


def y_up(vectors: Floats) -> Floats:
    return vectors[:, [0, 2, 1]] * (1, 1, -1)


class Gltf:
    def __init__(self) -> None:
        self._lists: defaultdict[str, list[Any]] = defaultdict(list)
        self._data = bytearray()

    def _added(self, kind: str, entry: object) -> int:
        self._lists[kind].append(entry)
        return len(self._lists[kind]) - 1

    def _view(self, data: bytes) -> int:
        view = self._added(
            "bufferViews", {"buffer": 0, "byteOffset": len(self._data), "byteLength": len(data)}
        )
        self._data += data + bytes(-len(data) % 4)
        return view

    def _accessor(self, values: Floats | Integers) -> int:
        is_index = values.ndim == 1
        rows = values.astype("<u4" if is_index else "<f4").reshape(len(values), -1)
        entry = {"bufferView": self._view(rows.tobytes()), "componentType": _INDEX if is_index else _FLOAT}
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self._added("accessors", entry | bounds | {"count": len(rows), "type": _KINDS[rows.shape[1]]})

    def _texture(self, png: bytes) -> dict[str, int]:
        image = self._added("images", {"bufferView": self._view(png), "mimeType": "image/png"})
        clamped = self._added("samplers", {"wrapS": 33071, "wrapT": 33071})
        return {"index": self._added("textures", {"source": image, "sampler": clamped})}

    def material(
        self,
        name: str,
        colour: Any = (1, 1, 1, 1),
        roughness: float = 0.9,
        picture: bytes = b"",
        normals: bytes = b"",
    ) -> int:
        finish: dict[str, Any] = {
            "baseColorFactor": list(colour),
            "metallicFactor": 0,
            "roughnessFactor": roughness,
        }
        finish |= {"baseColorTexture": self._texture(picture)} if picture else {}
        entry = {"name": name, "pbrMetallicRoughness": finish, "doubleSided": True}
        return self._added(
            "materials", entry | ({"normalTexture": self._texture(normals)} if normals else {})
        )

    def mesh(
        self, vertices: Floats, faces: Integers, material: int | None = None, **attributes: Floats
    ) -> int:
        """`attributes` are under glTF's names, and already Y up."""
        found = {
            name: self._accessor(each) for name, each in {"POSITION": y_up(vertices), **attributes}.items()
        }
        primitive = {"attributes": found, "indices": self._accessor(faces.ravel())}
        return self._added(
            "meshes", {"primitives": [primitive | ({} if material is None else {"material": material})]}
        )

    def node(self, name: str, mesh: int, coarser: list[int] | None = None) -> int:
        levels = {"extensions": {"MSFT_lod": {"ids": coarser}}} if coarser else {}
        return self._added("nodes", {"name": name, "mesh": mesh} | levels)

    def instances(self, name: str, mesh: int, places: Floats, turns: Floats, scales: Floats) -> int:
        """`turns` are quaternions, W first."""
        rotations = np.column_stack([y_up(turns[:, 1:]), turns[:, 0]])
        rows = {"TRANSLATION": y_up(places), "ROTATION": rotations, "SCALE": scales[:, [0, 2, 1]]}
        found = {"attributes": {key: self._accessor(each) for key, each in rows.items()}}
        return self._added(
            "nodes", {"name": name, "mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": found}}
        )

    def as_bytes(self, scenes: dict[str, list[int]], origin: ArrayLike) -> bytes:
        """The first scene is the one that is shown. The origin is east, north and up, in survey metres."""
        extras = {"survey_origin": np.array(origin, float).tolist()}
        used = sorted({name for node in self._lists["nodes"] for name in node.get("extensions", ())})
        tree = (
            {
                "asset": {"version": "2.0", "generator": "Ridgelift"},
                "scene": 0,
                "scenes": [
                    {"name": name, "nodes": nodes, "extras": extras} for name, nodes in scenes.items()
                ],
                "buffers": [{"byteLength": len(self._data)}],
            }
            | self._lists
            | ({"extensionsUsed": used} if used else {})
        )
        text = json.dumps(tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON")
            + text
            + struct.pack("<I4s", len(self._data), b"BIN")
            + self._data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
