"""The sample scenes."""

import pytest

from tools import blenders
from tools.commands import sample_names

WITHOUT_RIDGELIFT = """
import bpy, numpy, os
assert not hasattr(bpy.types.Scene, "ridgelift")
bpy.context.scene.render.filepath = os.path.abspath("b.png")
bpy.ops.render.render(write_still=True)
a, b = (numpy.array(bpy.data.images.load(os.path.abspath(name)).pixels) for name in ("a.png", "b.png"))
colours = a.reshape(-1, 4)[:, :3]
is_lit = 0.15 < colours.mean() < 0.8 and colours.std(axis=0).min() > 0.04
print(f"DIFFERENCE {abs(a - b).mean():.3f} LIT {is_lit}")
"""


@pytest.mark.parametrize("name", sample_names())
def test_a_sample_is_built_lit_and_renders_the_same_without_ridgelift(blender, run_blender, name):
    everyone = blenders.for_tests()
    if everyone[sample_names().index(name) % len(everyone)] != blender:
        pytest.skip("the Blenders share the samples out")
    words = "sample", name, "-o", "a.blend", "--render", "a.png", "--resolution", "64", "36"
    done = run_blender("-c", "ridgelift", *words)
    assert done.returncode == 0, done.stderr
    if blender.name != "bpy":  # Its stand-in for Blender's program always enables the extension.
        done = run_blender("-b", "--factory-startup", "a.blend", "--python-expr", WITHOUT_RIDGELIFT)
        assert "DIFFERENCE 0.000 LIT True" in done.stdout, done.stdout[-500:]
