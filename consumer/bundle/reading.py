"""Opens a bundle, and refuses one that isn't exactly as it was written. Nothing in it is unpickled or run."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from notesieve.consumer.bundle.definitions import stored_definitions
from notesieve.consumer.bundle.manifest import (
    DEFINITIONS_FILE,
    FORMAT_VERSION,
    LEXICON_FILE,
    MANIFEST_FILE,
    NER_FOLDER,
    PROBE_FILE,
    TREE_FILE,
    Manifest,
    fingerprint_of,
)
from notesieve.consumer.ner.backends.probe import Probe
from notesieve.consumer.ner.model import NerModel, file_sha256, locate
from notesieve.consumer.noise.features import Featurizer
from notesieve.consumer.noise.lexicon import Lexicon
from notesieve.consumer.noise.tree import Tree
from notesieve.shared.definitions import Definitions
from notesieve.shared.errors import BundleError

DEFAULT_BUNDLE = Path(__file__).parent.parent / "default_bundle"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    model: NerModel
    featurizer: Featurizer
    tree: Tree
    probe: Probe
    definitions: Definitions  # one for each label, and empty where the bundle has none

    @classmethod
    def open(cls, folder: Path | None = None) -> "Bundle":
        folder = folder or DEFAULT_BUNDLE
        manifest = _read_manifest(folder)
        _check_files(folder, manifest)
        source = manifest.ner
        model = NerModel.open(locate(source.hub_name, source.revision) if source.hub_name else folder / NER_FOLDER)
        if model.fingerprint != source.fingerprint:
            raise BundleError(f"the tree in {folder} was fitted for another NER model; run `notesieve fit` again")
        try:
            tree = Tree.model_validate_json((folder / TREE_FILE).read_bytes())
        except ValidationError as error:
            raise BundleError(f"{folder / TREE_FILE} is not a tree: {error.errors()[0]['msg']}") from None
        lexicon_file = f"{NER_FOLDER}/{LEXICON_FILE}"
        lexicon = Lexicon.read(folder / lexicon_file) if lexicon_file in manifest.files else None
        featurizer = Featurizer(manifest.labels, manifest.density, lexicon)
        probe = Probe.read(folder / PROBE_FILE)
        definitions_file = f"{NER_FOLDER}/{DEFINITIONS_FILE}"
        defined = stored_definitions(folder / definitions_file) if definitions_file in manifest.files else Definitions()
        return cls(folder, manifest, model, featurizer, tree, probe, defined.of(manifest.labels))

    @property
    def id(self) -> str:
        return self.manifest.fingerprint[:16]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.manifest.labels

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.manifest.feature_names


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise BundleError(
                f"{folder} has bundle format {stored['format_version']}, and this notesieve reads up to "
                f"{FORMAT_VERSION}; upgrade notesieve"
            )
        manifest = Manifest.model_validate(stored)
    except (FileNotFoundError, NotADirectoryError):
        raise BundleError(f"{folder} is not a bundle: it has no {MANIFEST_FILE}; `notesieve fit` writes one") from None
    except OSError as error:
        raise BundleError(f"{path} can't be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise BundleError(f"{path} is truncated or is not a bundle's manifest") from None
    if manifest.fingerprint != fingerprint_of(stored):
        raise BundleError(f"{path} was altered after the bundle was written")
    return manifest


def _check_files(folder: Path, manifest: Manifest) -> None:
    for name, expected in manifest.files.items():
        try:
            found = file_sha256(folder / name)
        except OSError as error:
            raise BundleError(f"{folder / name} can't be read: {error.strerror}") from None
        if found != expected:
            raise BundleError(f"{folder / name} is truncated or was altered: its checksum is not the manifest's")
