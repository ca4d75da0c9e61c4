"""Reading back the arrays of a .glb, with no library, so that it works in Blender too."""

import json
import struct

import numpy as np

WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self.tree, self.buffer = json.loads(data[20 : 20 + size]), data[28 + size :]
        self.nodes = {node["name"]: node for node in self.tree["nodes"]}

    def view(self, index):
        view = self.tree["bufferViews"][index]
        return self.buffer[view["byteOffset"] :][: view["byteLength"]]

    def array(self, index):
        accessor = self.tree["accessors"][index]
        values = np.frombuffer(
            self.view(accessor["bufferView"]), "<f4" if accessor["componentType"] == 5126 else "<u4"
        )
        return values.reshape(-1, WIDTHS[accessor["type"]])

    def primitives(self, name):
        return self.tree["meshes"][self.nodes[name]["mesh"]]["primitives"]

    def attribute(self, name, attribute):
        return self.array(self.primitives(name)[0]["attributes"][attribute])

    def mesh(self, name):
        """A node's first vertices, with Z up, and triangles."""
        positions = self.attribute(name, "POSITION") + self.nodes[name].get("translation", np.zeros(3))
        return positions[:, [0, 2, 1]] * (1, -1, 1), self.array(self.primitives(name)[0]["indices"]).reshape(
            -1, 3
        )

    def material(self, name, primitive=0):
        return self.tree["materials"][self.primitives(name)[primitive]["material"]]

    def picture(self, reference):
        return self.view(
            self.tree["images"][self.tree["textures"][reference["index"]]["source"]]["bufferView"]
        )

    def color_picture(self, name):
        return self.picture(self.material(name)["pbrMetallicRoughness"]["baseColorTexture"])
