"""Open a PDF with pdfminer, which by itself sets no bound on what a stream inflates to."""

import logging
import zlib
from contextlib import suppress
from io import BytesIO
from itertools import accumulate, islice
from typing import Any

from pdfminer import pdftypes
from pdfminer.lzw import LZWDecoder
from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFStream, resolve1

from notesieve.shared.feeds.limits import MAX_EXPANDED_BYTES, MAX_PDF_PAGES, MAX_PDF_STREAM_BYTES, too_large
from notesieve.shared.feeds.outcomes import FeedError

_EMPTY_STREAM_BYTES = 48  # once compressed and encrypted
_LONGEST_RUN = 64  # how many times over run-length coding can expand

logging.getLogger("pdfminer").setLevel(logging.CRITICAL)  # its messages quote the file


class Budget:
    """Counts bytes against a limit. Pages can share streams, so a small file can ask for any amount of work."""

    def __init__(self, what: str, limit: int) -> None:
        self._what, self._limit, self._spent = what, limit, 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._limit:
            raise too_large(self._what, self._limit)


def drawing_budget() -> Budget:
    return Budget("what the PDF draws", MAX_PDF_STREAM_BYTES)


def damaged() -> FeedError:
    return FeedError("bad_attachment", "the PDF is damaged or cut short")


def open_pages(data: bytes) -> list[PDFPage]:
    if b"%%EOF" not in data:
        raise damaged()
    data = data[data.find(b"%PDF-") :]
    # With its table of offsets out of sight, pdfminer finds the objects by scanning for them.
    pages = _pages(data) or _pages(data.replace(b"startxref", b"%tartxref"))
    if not pages:
        raise damaged()
    if len(pages) > MAX_PDF_PAGES:
        raise FeedError("too_large", f"the PDF has more than the limit of {MAX_PDF_PAGES:,} pages")
    budget = drawing_budget()
    for part in (part for page in pages for part in page.contents):  # before any drawing, so that a refusal is quick
        stream = resolve1(part)
        stored = len(stream.rawdata or b"")
        if not stream.get_data() and stored > _EMPTY_STREAM_BYTES:  # how pdfminer treats one that it can't inflate
            raise damaged()
        budget.spend(len(stream.get_data()))
    return pages


def _pages(data: bytes) -> list[PDFPage]:
    """Return the pages, or none if the content of any can't be found."""
    parser = _Parser(data)
    document = PDFDocument(parser)
    parser.fallback = not document.decipher  # a stream ends at `endstream`, as its stated length is often wrong
    pages = list(islice(PDFPage.create_pages(document), MAX_PDF_PAGES + 1))
    return pages if all(isinstance(resolve1(part), PDFStream) for page in pages for part in page.contents) else []


class _Parser(PDFParser):
    def __init__(self, data: bytes) -> None:
        super().__init__(BytesIO(data))
        self._budget = Budget("the PDF, once inflated,", MAX_EXPANDED_BYTES)

    def push(self, *objs: Any) -> None:
        for position, item in objs:
            super().push((position, _BoundedStream(item, self._budget) if type(item) is PDFStream else item))


class _BoundedStream(PDFStream):
    def __init__(self, stream: PDFStream, budget: Budget) -> None:
        super().__init__(stream.attrs, stream.rawdata or b"", stream.decipher)
        self._budget = budget

    def decode(self) -> None:
        """Undo the filters one at a time, and measure what each would give before it runs."""
        data = self.rawdata or b""
        if self.decipher:
            data = self.decipher(self.objid or 0, self.genno or 0, data, self.attrs)
        for name, parameters in self.get_filters():
            if _is_too_large(name, data):
                raise too_large("a stream of the PDF, once inflated,", MAX_PDF_STREAM_BYTES)
            data = PDFStream({"Filter": name, "DecodeParms": parameters}, data).get_data()
            self._budget.spend(len(data))
        self.data, self.rawdata = data, None


def _is_too_large(name: object, data: bytes) -> bool:
    if name in pdftypes.LITERALS_FLATE_DECODE:
        with suppress(zlib.error):  # damaged before it reaches the limit
            return len(zlib.decompressobj().decompress(data, MAX_PDF_STREAM_BYTES + 1)) > MAX_PDF_STREAM_BYTES
    if name in pdftypes.LITERALS_LZW_DECODE:
        return any(size > MAX_PDF_STREAM_BYTES for size in accumulate(map(len, LZWDecoder(BytesIO(data)).run())))
    if name in pdftypes.LITERALS_RUNLENGTH_DECODE:
        return len(data) * _LONGEST_RUN > MAX_EXPANDED_BYTES
    return name in pdftypes.LITERALS_CCITTFAX_DECODE  # it is for pictures, which are never inflated
