"""The sidebar, its properties, and the overlays that go with it."""
