"""Reads the text of a PDF, and tells which of its pages have none that can be read."""

from collections.abc import Iterator

from pdfminer.pdfdocument import PDFEncryptionError

from notesieve.shared.feeds.documents.glyphs import as_shown
from notesieve.shared.feeds.documents.pdf_objects import damaged, open_pages
from notesieve.shared.feeds.documents.pdf_page import UNKNOWN, PageReader
from notesieve.shared.feeds.documents.reading_order import page_text
from notesieve.shared.feeds.limits import check_length
from notesieve.shared.feeds.outcomes import FeedError

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xa0": " ", "\0": ""})
_STAMP_LETTERS = 100  # a scan may still carry a line of text, such as a fax's header or a page number
_PAGES_NAMED = 10


def pdf_text(data: bytes) -> tuple[str, FeedError | None]:
    """Return the text, and the fault that names any scanned pages among those that were read."""
    try:
        pages = list(_pages(data))
    except FeedError:
        raise
    except PDFEncryptionError:
        raise FeedError("bad_attachment", "the PDF is encrypted") from None
    except Exception:  # on a damaged file, pdfminer raises whatever its parser trips over
        raise damaged() from None
    text = as_shown("\n".join(text for text, _ in pages if text).translate(_LIGATURES), None)
    if not any(map(str.isalnum, text)):
        raise FeedError("no_text_layer", "the PDF has no text layer; if it is a scan, it needs OCR")
    scans = [number for number, (_, is_scan) in enumerate(pages, 1) if is_scan]
    return text, _unread(scans) if scans else None


def _unread(pages: list[int]) -> FeedError:
    named = ("page " if len(pages) == 1 else "pages ") + ", ".join(map(str, pages[:_PAGES_NAMED]))
    if len(pages) > _PAGES_NAMED:
        named += f" and {len(pages) - _PAGES_NAMED} more"
    return FeedError("no_text_layer", f"the PDF has no text layer on {named}; a scan needs OCR. The rest was read")


def _pages(data: bytes) -> Iterator[tuple[str, bool]]:
    """Yield each page's text, and whether the page shows what we can't read."""
    reader = PageReader()
    length = 0
    for page in open_pages(data):
        text = "\n\n".join(page_text(words) for words in reader.read(page) if words)
        check_length(length := length + len(text))
        letters = sum(map(str.isalnum, text))
        left, bottom, right, top = page.mediabox
        is_mostly_picture = reader.pictured_area > abs((right - left) * (top - bottom)) / 2
        is_scan = (is_mostly_picture and letters < _STAMP_LETTERS) or (reader.pictured_area > 0 and not letters)
        yield text, is_scan or text.count(UNKNOWN) > letters
