"""Bundles for tests that need two."""

import json
import shutil

from notesieve.consumer.bundle import DEFAULT_BUNDLE
from notesieve.consumer.bundle.manifest import fingerprint_of


def write_variant(folder, budget):
    """A valid bundle with another id."""
    shutil.copytree(DEFAULT_BUNDLE, folder)
    manifest = json.loads((folder / "manifest.json").read_text()) | {"budget": budget}
    manifest["fingerprint"] = fingerprint_of(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return manifest["fingerprint"][:16]
