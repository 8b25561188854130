"""The text layer of a PDF."""

import logging
from io import BytesIO

import pypdf
from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

from notesieve.shared.feeds.documents.glyphs import as_shown
from notesieve.shared.feeds.limits import (
    MAX_PDF_OPERATIONS,
    MAX_PDF_PAGES,
    MAX_PDF_STREAM_BYTES,
    MEBIBYTE,
    check_length,
)
from notesieve.shared.feeds.outcomes import FeedError

_LIMITS = {
    f"{kind}_maximum_output_length": MAX_PDF_STREAM_BYTES
    for kind in ("zlib", "lzw", "run_length", "brotli", "ascii85", "array_based_stream")
}
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xa0": " ", "\0": ""})

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file


class _OverBudget(BaseException):
    """Not an Exception, as pypdf passes over those inside a form and goes on."""


class _Budget:
    """Pages can share streams and call forms, so a small file can ask for any amount of work."""

    def __init__(self) -> None:
        self._left = MAX_PDF_OPERATIONS

    def spend(self, operations: int) -> None:
        self._left -= operations
        if self._left < 0:
            raise _OverBudget

    def visit(self, _operator: bytes, operands: list[object], *_matrices: object) -> None:
        self.spend(1 + sum(len(operand) // 8 for operand in operands if isinstance(operand, list | bytes | str)))


def pdf_text(data: bytes) -> str:
    try:
        with pypdf.apply_configuration(
            None, jbig2dec_binary=None, stream_parsing_work_maximum_count=MAX_PDF_OPERATIONS // 2, **_LIMITS
        ):
            text = "\n".join(_pages(data))
    except FeedError:
        raise
    except (_OverBudget, LimitReachedError):
        limits = f"{MAX_PDF_STREAM_BYTES // MEBIBYTE} MiB a stream or {MAX_PDF_OPERATIONS:,} drawing operations"
        raise FeedError("too_large", f"the PDF expands past the limit of {limits}") from None
    except (FileNotDecryptedError, DependencyError):
        raise FeedError("bad_attachment", "the PDF is encrypted") from None
    except Exception:  # on a damaged file, pypdf raises whatever its parser trips over
        raise FeedError("bad_attachment", "the PDF is damaged") from None
    if not any(map(str.isalnum, text)):
        raise FeedError("no_text_layer", "the PDF has no text layer; if it is a scan, it needs OCR")
    return as_shown(text.translate(_LIGATURES), None)


def _pages(data: bytes) -> list[str]:
    pages = pypdf.PdfReader(BytesIO(data)).pages
    if len(pages) > MAX_PDF_PAGES:
        raise FeedError("too_large", f"the PDF has more than the limit of {MAX_PDF_PAGES:,} pages")
    budget = _Budget()
    texts = []
    length = 0
    for page in pages:
        contents = page.get_contents()
        budget.spend(0 if contents is None else len(contents.get_data()) // 16)  # before the slow parsing
        texts.append(page.extract_text(visitor_operand_before=budget.visit))
        check_length(length := length + len(texts[-1]))
    return texts
