"""Turns a user's files into a folder that a labelling tool opens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from notesieve.batches import batches
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.isolation import Raised, process_isolated
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Entity
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.corpora.files import DRAWN_FILE
from notesieve.display.output import warn
from notesieve.folders import make_folder
from notesieve.inputs import Inputs
from notesieve.labelling import brat, label_studio
from notesieve.labelling.drawing import draw
from notesieve.labelling.record import Earlier, record_of
from notesieve.labelling.sheets import Sample, Sheet
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.settings import ModelSettings

_TOOLS = {"label-studio": label_studio, "brat": brat}
_FLATTERY = (
    "warning: pre-filled labels flatter the model: people keep what they are shown, and overlook what it missed. "
    "For notes that will measure it, use --blank."
)


@dataclass(frozen=True)
class Request:
    """This is what the user asked for."""

    count: int
    tool: str
    out: Path
    seed: int
    blank: bool
    exclude: Sequence[Path]


def export_sample(settings: ModelSettings, inputs: Inputs, request: Request) -> None:
    earlier = Earlier.read(request.exclude)
    make_folder(request.out)
    if any(request.out.iterdir()):
        raise ConfigError(f"--out: {request.out} is not empty, and may hold someone's labels. Name a new folder")
    pipeline = None if request.blank else load_pipeline(settings)
    bundle = pipeline.bundle if pipeline else Bundle.open(settings.bundle)

    notes = draw(inputs, request.count, request.seed, earlier)
    if not notes:
        raise NotesieveError(f"there is no note to draw: {inputs.summary()}{_left_out(request)}")
    named = {f"note-{number:0{len(str(request.count))}}": note for number, note in enumerate(notes, 1)}
    entities = _entities(pipeline, notes) if pipeline else [()] * len(notes)
    sheets = [Sheet(name, note, found) for (name, note), found in zip(named.items(), entities, strict=True)]
    sample = Sample(sheets, bundle.definitions, prefilled_by=bundle.id if pipeline else None)
    tool = _TOOLS[request.tool]
    for name, content in (*tool.files(sample), (DRAWN_FILE, record_of(named))):
        _write(request.out / name, content)

    warn(f"{inputs.summary()}; {len(notes):,} drawn into {request.out}")
    if len(notes) < request.count:
        warn(f"warning: that is fewer than the {request.count:,} asked for{_left_out(request)}")
    if request.exclude and (unnamed := sum(note.patient_id is None for note in notes)):
        warn(f"warning: {unnamed:,} of these notes name no patient, so they may share one with an earlier sample")
    if pipeline:
        warn(_FLATTERY)
    warn("warning: these files hold patient data: whole notes and their ids. Keep them where the notes may be kept.")
    warn(tool.NEXT_STEPS)


def _entities(pipeline: Pipeline, notes: Sequence[Note]) -> Iterator[Sequence[Entity]]:
    """A note on which the pipeline raises stays in the sample, which would otherwise favour the model."""
    for batch in batches(notes):
        for result in process_isolated(pipeline, batch):
            if isinstance(result, Raised):
                warn(f"a note has nothing filled in: {result.message}")
            yield () if isinstance(result, Raised) else result.entities


def _left_out(request: Request) -> str:
    earlier = ", as are the notes and patients of --exclude" if request.exclude else ""
    return f". Retracted, replaced, blank and repeated notes are left out{earlier}"


def _write(path: Path, content: str) -> None:
    try:
        path.write_text(content, encoding="utf-8", newline="")
    except OSError as error:
        raise NotesieveError(f"{path} can't be written: {error.strerror}") from None
