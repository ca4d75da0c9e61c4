"""Writing a scene in Godot's text format (.tscn), version 4, which Godot 4.3 and later read.

A scene is a list of external resources, then its own resources, and then its nodes, each after its parent.
A property's value is a Python value, or `bytes` that are already in Godot's syntax.
"""

import re
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..runtime.arrays import Floats
from .decimals import as_decimals

_TO_Y_UP = [0, 2, 1, 3]  # the order of a matrix's rows and columns, after which Z is negated
_Z_SIGNS = np.outer([1, 1, -1], [1, 1, -1, 1]).astype(np.float32)
_NOT_IN_NAMES = re.compile(r'[.:@/"%\x00-\x1f]')
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")
_PLACES = 4  # decimals of a length in metres, or of a factor


class Tscn:
    """A scene that is being built. The first node to be added is its root."""

    def __init__(self) -> None:
        self._externals: list[bytes] = []
        self._resources: list[bytes] = []
        self._nodes: list[bytes] = []
        self._paths: set[str] = set()

    def external(self, kind: str, file_name: str) -> bytes:
        """Return a reference to a file beside the scene, which is added as a resource of this class."""
        number = str(len(self._externals) + 1)
        self._externals.append(
            _section("ext_resource", {"type": kind, "path": f"./{file_name}", "id": number})
        )
        return call("ExtResource", number)

    def resource(self, kind: str, properties: Mapping[str, Any]) -> bytes:
        """Return a reference to a new resource of this class."""
        name = f"{kind}_{len(self._resources) + 1}"
        self._resources.append(_section("sub_resource", {"type": kind, "id": name}, properties))
        return call("SubResource", name)

    def node(self, name: str, kind: str, parent: str | None, properties: Mapping[str, Any] = {}) -> str:
        """Add a node under the one whose path is `parent`, and return its own path.

        Characters that Godot forbids in a name become underscores, and a name that is taken gets a number.
        """
        name = wanted = _NOT_IN_NAMES.sub("_", name) or kind
        prefix = "" if parent in (None, ".") else f"{parent}/"
        number = 1
        while prefix + name in self._paths:
            number += 1
            name = f"{wanted} {number}"
        path = prefix + name if parent else "."
        self._paths.add(path)
        header = {"name": name, "type": kind} | ({"parent": parent} if parent else {})
        self._nodes.append(_section("node", header, properties))
        return path

    def as_bytes(self) -> bytes:
        """Return the .tscn file."""
        return b"\n".join(
            [_section("gd_scene", {"format": 4}), *self._externals, *self._resources, *self._nodes]
        )


def call(constructor: str, *arguments: Any) -> bytes:
    """Return a value such as Vector3(1, 2, 3)."""
    return b"%b(%b)" % (constructor.encode(), b", ".join(map(_literal, arguments)))


def packed_floats(constructor: str, values: Floats) -> bytes:
    """Return an array, such as a PackedVector3Array, of these numbers."""
    return call(constructor, as_decimals(values, _PLACES))


def packed_bytes(data: bytes) -> bytes:
    """Return a PackedByteArray."""
    return b'PackedByteArray("%b")' % b64encode(data)


def transform_rows(matrices: Floats) -> Floats:
    """Return (..., 4, 4) matrices that have Z up as the (..., 3, 4) rows of Godot's, which have Y up."""
    return matrices.take(_TO_Y_UP[:3], axis=-2).take(_TO_Y_UP, axis=-1) * _Z_SIGNS


def transform(matrix: Floats) -> bytes:
    """Return the Transform3D of a 4 x 4 matrix that has Z up."""
    rows = transform_rows(matrix)
    return call("Transform3D", *rows[:, :3].ravel().tolist(), *rows[:, 3].tolist())


def _section(tag: str, header: Mapping[str, Any], properties: Mapping[str, Any] = {}) -> bytes:
    """Return a heading in brackets, and a line for each property."""
    words = [tag.encode(), *(b"%b=%b" % (key.encode(), _literal(value)) for key, value in header.items())]
    lines = [b"%b = %b\n" % (key.encode(), _literal(value)) for key, value in properties.items()]
    return b"".join([b"[%b]\n" % b" ".join(words), *lines])


def _literal(value: Any) -> bytes:
    """Return a value in Godot's syntax. A string is escaped, so that it can be nothing but text."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        escaped = _CONTROLS.sub("_", value).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return b'"%b"' % escaped.encode(errors="replace")
    if isinstance(value, dict):
        return b"{%b}" % b", ".join(
            b"%b: %b" % (_literal(key), _literal(each)) for key, each in value.items()
        )
    if isinstance(value, list):
        return b"[%b]" % b", ".join(map(_literal, value))
    return str(value).lower().encode()  # a bool or a number
