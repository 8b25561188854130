"""Word and Excel files are ZIP archives, which are measured here before a library opens them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from notesieve.shared.feeds.limits import MAX_ARCHIVE_PARTS, MAX_EXPANDED_BYTES, check_items, too_large
from notesieve.shared.feeds.outcomes import FeedError

ZIP_MARK = b"PK\x03\x04"


def office_kind(data: bytes) -> Literal["docx", "xlsx"]:
    if data.count(b"PK\x01\x02") > MAX_ARCHIVE_PARTS:  # the mark of each entry in the archive's directory
        raise FeedError("too_large", f"the ZIP archive has more than the limit of {MAX_ARCHIVE_PARTS:,} parts")
    with _faults_of("ZIP archive or Office file"), ZipFile(BytesIO(data)) as archive:
        names = archive.namelist()
    if "[Content_Types].xml" in names and any(name.startswith("word/") for name in names):
        return "docx"
    if "xl/workbook.xml" in names:
        return "xlsx"
    raise FeedError("unsupported_format", "the document is a ZIP archive, or an Office file other than .docx and .xlsx")


@contextmanager
def opened(data: bytes, what: str) -> Iterator[BytesIO]:
    """Give a library the file if it is within the limits, and let none of the library's own messages out."""
    with _faults_of(what), warnings.catch_warnings(action="ignore"):
        _measure(data, what)
        yield BytesIO(data)


@contextmanager
def _faults_of(what: str) -> Iterator[None]:
    try:
        yield
    except FeedError:
        raise
    except Exception:  # the libraries raise whatever their parsers trip over, and quote the file
        raise FeedError("bad_attachment", f"the {what} is damaged or cut short") from None


def _measure(data: bytes, what: str) -> None:
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_EXPANDED_BYTES:
            raise too_large(f"the {what}, once inflated,", MAX_EXPANDED_BYTES)
        tags = 0
        for part in parts:
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise ValueError  # Office uses no other method, and zipfile can't bound one
            with archive.open(part) as stream:
                content = stream.read(part.file_size + 1)  # a part that lies about its size fails its checksum
            if b"<" in content[:64]:
                check_items(f"the {what}", tags := tags + content.count(b"<"))
                if b"<!ENTITY" in content:
                    raise FeedError("invalid_xml", f"the {what} declares entities, which are never loaded")
