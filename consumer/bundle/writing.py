"""Writes a bundle. The manifest comes last, so a worker that watches the folder never takes up half of one."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path

from notesieve.consumer.bundle.manifest import MANIFEST_FILE, Manifest, fingerprint_of
from notesieve.consumer.ner.model import file_sha256


def write_bundle(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    with contextlib.suppress(OSError, ValueError):  # a bundle that is overwritten leaves nothing behind
        former = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes()).files.keys() - files.keys()
        for path in list(folder.rglob("*")):
            if path.relative_to(folder).as_posix() in former:
                path.unlink()
    for name, content in files.items():
        _replace(folder / name, content)
    stored = manifest.model_dump(mode="json") | {"files": {name: file_sha256(folder / name) for name in sorted(files)}}
    stored["fingerprint"] = fingerprint_of(stored)
    _replace(folder / MANIFEST_FILE, json.dumps(stored, indent=1).encode() + b"\n")


def _replace(path: Path, content: bytes) -> None:
    """It writes by renaming, which leaves a running worker the old file that it has mapped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
