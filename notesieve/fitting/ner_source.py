"""The NER model that a filter is fitted to, and how its bundle will find it again."""

from dataclasses import dataclass, replace
from pathlib import Path

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.bundle.definitions import stored_definitions
from notesieve.consumer.bundle.manifest import DEFINITIONS_FILE, LEXICON_FILE, MANIFEST_FILE, NER_FOLDER, NerSource
from notesieve.consumer.ner.model import MODEL_FILES, NerModel
from notesieve.consumer.noise.lexicon import Lexicon
from notesieve.shared.definitions import Definitions


@dataclass(frozen=True)
class Ner:
    model: NerModel
    source: NerSource
    lexicon: Lexicon | None
    definitions: Definitions

    @classmethod
    def open(cls, name_or_folder: str, with_lexicon: bool) -> "Ner":
        """Opens a hub model, a model's folder or a bundle's model."""
        if (Path(name_or_folder) / MANIFEST_FILE).is_file():
            return cls.of_bundle(Path(name_or_folder), with_lexicon)
        from notesieve.training.conversion import converted, fetch

        fetched = fetch(name_or_folder)
        model = NerModel.open(converted(fetched))
        if Path(name_or_folder).is_dir() or model.folder != fetched:
            return cls._of(model, NerSource(fingerprint=model.fingerprint), with_lexicon)
        # The hub names a snapshot's folder after its commit.
        source = NerSource(hub_name=name_or_folder, revision=fetched.name, fingerprint=model.fingerprint)
        return cls._of(model, source, with_lexicon)

    @classmethod
    def of_bundle(cls, folder: Path | None, with_lexicon: bool) -> "Ner":
        bundle = Bundle.open(folder)
        return replace(cls._of(bundle.model, bundle.manifest.ner, with_lexicon), definitions=bundle.definitions)

    @classmethod
    def _of(cls, model: NerModel, source: NerSource, with_lexicon: bool) -> "Ner":
        path = model.folder / LEXICON_FILE
        usable = with_lexicon and not source.hub_name and path.exists()
        described = model.folder / DEFINITIONS_FILE
        definitions = stored_definitions(described) if described.exists() else Definitions()
        return cls(model, source, Lexicon.read(path) if usable else None, definitions.of(model.tags.labels))

    def files(self) -> dict[str, bytes]:
        """The bundle carries a copy of the model, unless the hub has it in a form that can be served."""
        definitions = {f"{NER_FOLDER}/{DEFINITIONS_FILE}": self.definitions.model_dump_json().encode()}
        if self.source.hub_name:
            return definitions
        paths = {path for pattern in MODEL_FILES for path in self.model.folder.glob(pattern)}
        kept = (path for path in paths if self.lexicon or path.name != LEXICON_FILE)
        return {f"{NER_FOLDER}/{path.name}": path.read_bytes() for path in kept} | definitions
