import zipfile

from tools.wheels import TARGETS, gaps


def wheel(folder, name, version, tag, *requires):
    path = folder / f"{name}-{version}-{tag}.whl"
    lines = f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requires)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
    return path


def test_a_wheel_that_is_missing_too_old_or_for_another_system_is_a_gap(tmp_path):
    needs = (
        "numpy",
        "absent",
        "old>=2",
        "foreign",
        "compiled",
        "paint; os_name == 'nt'",
        "toy; extra == 'toys'",
    )
    wheels = [
        wheel(tmp_path, "asker", "1", "py3-none-any", *needs, "elsewhere; sys_platform == 'linux'"),
        wheel(tmp_path, "old", "1", "py3-none-any"),
        wheel(tmp_path, "foreign", "1", "cp311-abi3-macosx_14_0_arm64"),
        wheel(tmp_path, "compiled", "1", "cp311-cp311-win_amd64"),
    ]
    found = {each for each in gaps(TARGETS["windows-x64"], wheels) if "asker" in each}
    assert found == {
        f"Python {python}: asker needs {name}"
        for python in ("3.11", "3.13")
        for name in ("absent", "old>=2", "foreign", "paint", *["compiled"] * (python == "3.13"))
    }
    assert "Python 3.11: Ridgelift needs scipy>=1.15" in gaps(TARGETS["macos-arm64"], wheels)
