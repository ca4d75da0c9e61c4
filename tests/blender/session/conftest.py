"""Keeps these tests' flights and takes out of Blender's config folder."""

import pytest

from tests.blender.looking import module


@pytest.fixture(autouse=True)
def config_flights(tmp_path, monkeypatch):
    """Return the empty folder to which an unsaved file's flights and takes go."""
    folder = tmp_path / "config" / "flights"
    folder.mkdir(parents=True)
    monkeypatch.setattr(module("addon.session.flight_files"), "_config_folder", lambda: folder.parent)
    return folder
