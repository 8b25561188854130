"""Finds a corpus's files, and tells their formats."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from notesieve.corpora.brat import read_brat
from notesieve.corpora.conll import DOCUMENT_START, TOKEN, read_conll
from notesieve.corpora.drafts import CorpusDraft
from notesieve.corpora.files import CONFIGURATION_FILE, DRAWN_FILE, INSTRUCTIONS_FILE, placed_lines, read_text
from notesieve.corpora.flatten import flatten
from notesieve.corpora.jsonl import read_jsonl
from notesieve.corpora.label_studio import Task, submitted_notes
from notesieve.corpora.notes import AnnotatedNote
from notesieve.corpora.pubtator import PASSAGE, read_pubtator
from notesieve.corpora.report import ReadingReport
from notesieve.shared.errors import CorpusError

_CONLL_SUFFIXES = frozenset({".conll", ".bio", ".iob", ".iob2"})
_CORPUS_SUFFIXES = _CONLL_SUFFIXES | {".jsonl", ".ndjson", ".json", ".pubtator", ".tsv", ".txt"}


@dataclass(frozen=True)
class Corpus:
    notes: tuple[AnnotatedNote, ...]
    report: ReadingReport


def read_corpus(path: Path, types: Mapping[str, str] | None = None) -> Corpus:
    """Reads a file or a folder. `types` maps each type to keep to its new name; None keeps all as they are."""
    report = ReadingReport()
    found = list(_read_folder(path, report) if path.is_dir() else _read_file(path, report))
    drafts = [each for each in found if isinstance(each, CorpusDraft)]
    drafts += submitted_notes((each for each in found if isinstance(each, Task)), report)
    notes = tuple(flatten(draft, types, report) for draft in drafts)
    if not notes:
        if report.counts:  # every note was left out
            raise CorpusError(f"{path}: no note has been labelled yet: {'; '.join(report.lines())}")
        raise CorpusError(f"{path}: no notes in JSON Lines, Label Studio's JSON, brat, CoNLL or PubTator")
    return Corpus(notes, report)


def _read_folder(folder: Path, report: ReadingReport) -> Iterator[CorpusDraft | Task]:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not _is_aside(path.relative_to(folder)))
    if annotation_files := [path for path in files if path.suffix == ".ann"]:
        read = {*annotation_files, *(path.with_suffix(".txt") for path in annotation_files)}
        yield from read_brat(annotation_files, report)
    else:
        read = {path for path in files if _suffix(path) in _CORPUS_SUFFIXES and path.stem.upper() != "README"}
        for path in sorted(read):
            yield from _read_file(path, report)
    report.skipped_files += [path for path in files if path not in read]


def _read_file(path: Path, report: ReadingReport) -> Iterator[CorpusDraft | Task]:
    if path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").is_file()):
        return read_brat([path.with_suffix(".ann")], report)
    text = read_text(path)
    lines = ((place, line.strip()) for place, line in placed_lines(path, text))
    place, first = next(((place, line) for place, line in lines if line and not line.startswith("#")), ("", ""))
    if not first:
        return iter(())
    if PASSAGE.match(first):
        return read_pubtator(path, text)
    if first.startswith(DOCUMENT_START) or TOKEN.fullmatch(first):
        return read_conll(path, text)
    if first.startswith(("{", "[")):
        return read_jsonl(path, text, report)
    if _suffix(path) in _CONLL_SUFFIXES:
        return read_conll(path, text)
    raise CorpusError(
        f"{place}: not JSON Lines, CoNLL or PubTator, and no brat .ann file lies beside it. "
        "From Label Studio, export JSON"
    )


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_aside(path: Path) -> bool:
    """Returns whether the file is hidden, or only describes a corpus."""
    describes = path.name in (CONFIGURATION_FILE, DRAWN_FILE, INSTRUCTIONS_FILE) or path.suffix == ".conf"
    return describes or any(part.startswith(".") for part in path.parts)
