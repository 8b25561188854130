"""Describes a bundle's manifest.json, and names its other files."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from notesieve.consumer.noise.density import DensitySettings

FORMAT_VERSION = 1

MANIFEST_FILE = "manifest.json"
TREE_FILE = "tree.json"
PROBE_FILE = "probe.safetensors"
BASELINES_FILE = "baselines.json"
CALIBRATION_NOTES_FILE = "calibration_notes.safetensors"
# This lists the bundles that a repaired one came from. They have its model and features, so their reviews still count.
LINEAGE_FILE = "lineage.json"

# The model's folder holds these beside the files of a Hugging Face model.
NER_FOLDER = "ner"
DEFINITIONS_FILE = "definitions.json"
LEXICON_FILE = "lexicon.safetensors"
TRAINING_NOTES_FILE = "training_notes.safetensors"

# Upper bounds of the buckets in which the distribution of `probability` is recorded.
PROBABILITY_BUCKETS = (0.3, 0.5, 0.7, 0.85, 0.95, 0.98, 1.0)


class NerSource(BaseModel, frozen=True):
    """With no hub name, the model is in the bundle's own folder."""

    hub_name: str | None = None
    revision: str | None = None
    fingerprint: str


class Reference(BaseModel, frozen=True):
    """Describes one type on the calibration notes. Drift is measured from here."""

    entities_per_1000_tokens: float
    weak_rate: float
    precision: float  # before the filter
    probability_shares: tuple[float, ...]


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    labels: tuple[str, ...]
    ner: NerSource
    density: DensitySettings
    feature_names: tuple[str, ...]
    budget: float
    budgets_by_type: dict[str, float]
    fitted_on: str  # the back end
    reference: dict[str, Reference]
    files: dict[str, str] = {}  # the SHA-256 of every other file, by its path in the bundle
    fingerprint: str = ""


def fingerprint_of(manifest: Mapping[str, Any]) -> str:
    """It hashes the JSON as stored, so that it holds in releases whose `Manifest` has more fields."""
    content = {key: value for key, value in manifest.items() if key != "fingerprint"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
