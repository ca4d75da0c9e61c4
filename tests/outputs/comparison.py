"""Recording digests of the product's outputs, and checking later outputs against them bit for bit."""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np


def digest(value):
    """Return a digest of bytes, or of an array's numbers. The names of a record's fields do not count."""
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()[:16]
    if value.dtype.names:  # The padding between fields holds anything.
        return digest("".join(digest(value[name]) for name in value.dtype.names).encode())
    return digest(np.ascontiguousarray(value).tobytes())


def digests_of_files(folder):
    return {path.name: digest(path.read_bytes()) for path in sorted(folder.iterdir()) if path.is_file()}


def run(recipes, words):
    """Run the recipes for the words `record|check FOLDER [PART OF A NAME...]`, and exit with the verdict.

    A recipe returns a digest for each of its outputs.
    """
    action, folder, *wanted = words
    differing = []
    for name, recipe in recipes.items():
        if wanted and not any(word in name for word in wanted):
            continue
        path, found = Path(folder, f"{name}.json"), recipe()
        if action == "record":
            path.write_text(json.dumps(found, indent=1))
            continue
        recorded = json.loads(path.read_text())
        changed = sorted(key for key in found.keys() | recorded.keys() if found.get(key) != recorded.get(key))
        differing += [name] * bool(changed)
        print(
            f"outputs: {name}:", f"DIFFERENT in {', '.join(changed)[:300]}" if changed else "same", flush=True
        )
    sys.exit(bool(differing))
