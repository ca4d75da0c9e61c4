import zipfile
from importlib.metadata import PathDistribution

from packaging.utils import parse_wheel_filename

from tools import package

IMPORTS = b"KERNEL32.dll\0MSVCP140.dll\0MSVCP140_ATOMIC_WAIT.dll\0"
BINARIES = "mujoco/mujoco.dll", "mujoco/_structs.cp311-win_amd64.pyd", "mujoco/plugin/sensor.dll"


def wheel(folder, name, files):
    path = folder / f"{name}-0.1-cp311-cp311-win_amd64.whl"
    info = {"METADATA": f"Name: {name}\nVersion: 0.1\n", "RECORD": ""}
    with zipfile.ZipFile(path, "w") as archive:
        for file, data in (
            files | {f"{name}-0.1.dist-info/{key}": text for key, text in info.items()}
        ).items():
            archive.writestr(file, data)
    return path


def test_mujoco_in_the_windows_zip_never_imports_blenders_old_runtime(tmp_path):
    wheels = [
        wheel(tmp_path, "llvmlite", {"llvmlite.libs/msvcp140-8f14.dll": b"a new runtime"}),
        wheel(tmp_path, "mujoco_core", dict.fromkeys(BINARIES, IMPORTS)),
    ]
    built = zipfile.ZipFile(package.build_zip("windows-x64", tmp_path, 'version = "1.0.0"', wheels))
    (name,) = (each for each in built.namelist() if each.startswith("wheels/mujoco"))
    assert name in built.read("blender_manifest.toml").decode()

    bundled = zipfile.ZipFile(built.open(name))
    for binary in map(bundled.read, BINARIES):
        first, runtime, last, _ = binary.decode().split("\0")
        assert (first, last, len(binary)) == ("KERNEL32.dll", "MSVCP140_ATOMIC_WAIT.dll", len(IMPORTS))
        assert runtime.lower() != "msvcp140.dll"
        assert bundled.read(f"mujoco/{runtime}") == b"a new runtime"

    version = parse_wheel_filename(name.removeprefix("wheels/"))[1]
    assert (version.public, bool(version.local)) == ("0.1", True), "an update would not unpack it"
    files = set(bundled.namelist())
    installed = PathDistribution(zipfile.Path(bundled, f"mujoco_core-{version}.dist-info/"))
    assert installed.version == str(version)
    assert {str(each) for each in installed.files} == files
