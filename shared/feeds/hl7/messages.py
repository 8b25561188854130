"""Cut a stream into messages, and a message into segments and fields."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from notesieve.shared.events import MAX_NAME_CHARACTERS
from notesieve.shared.feeds.hl7.escapes import Delimiters, unescape
from notesieve.shared.feeds.limits import MAX_MESSAGE_LINES, MAX_RECORD_BYTES, too_large
from notesieve.shared.feeds.lines import split_lines
from notesieve.shared.feeds.outcomes import FeedError
from notesieve.shared.text import codec_named, decode

_LEAD = r"(?:[\s\x0b\x1c\ufeff]|\xef\xbb\xbf)*+"  # MLLP's bytes, and the byte order marks of joined files
HEADER = re.compile(rf"{_LEAD}(?P<name>MSH|FHS|BHS)(?P<field>[^\w\s])(?P<others>[^\w\s]{{2,6}}?)(?P=field)", re.ASCII)
_TRAILER = re.compile(rf"{_LEAD}(BTS|FTS)(\||\s*$)", re.ASCII)
_LINE_END = re.compile(r"\r\n|\r|\n")
# What may follow an OBX. After text that is still open, any other three capitals are its last line, such as `CHF`.
_AFTER_TEXT = re.compile(r"OBX|NTE|OBR|ORC|TXA|PID|PV1|SPM|PRT|FT1|CTI|DG1|DSC|ADD|TQ1|CON|Z..")
_CHARSETS = {
    "GB 18030-2000": "gb18030",
    "BIG-5": "big5",
    "KS X 1001": "euc-kr",
    "UNICODE": "utf-8",
    "ISO IR87": "iso2022-jp-2",
    "ISO IR159": "iso2022-jp-2",
    "ISO IR14": "shift-jis",
}
_NULL = '""'
_MAX_SPLITS = 200  # far more fields or ids than any segment has; the rest stay in the last


@dataclass(frozen=True, slots=True)
class Segment:
    fields: list[str]  # numbered as the standard does, with the name at 0
    delimiters: Delimiters
    charset: str | None

    @property
    def name(self) -> str:
        return self.fields[0]

    def raw(self, field: int) -> str:
        return self.fields[field] if field < len(self.fields) and self.fields[field] != _NULL else ""

    def repetitions(self, field: int) -> list[list[str]]:
        return [
            self._components(repetition)
            for repetition in self.raw(field).split(self.delimiters.repetition, _MAX_SPLITS)
        ]

    def get(self, field: int, *components: int) -> str:
        """Returns the first of `components` that has a value in the field's first repetition. The default is 1."""
        values = self._components(self.raw(field).partition(self.delimiters.repetition)[0])
        return next((values[n - 1] for n in components or (1,) if n <= len(values) and values[n - 1]), "")

    def code(self, field: int) -> str:
        return self.raw(field).partition(self.delimiters.component)[0].strip().upper()

    def unescape(self, text: str) -> str:
        return unescape(text, self.delimiters, self.charset)

    def text(self, value: str) -> str:
        """Returns a text field, whose repetitions are lines.

        They are split first, as an escaped tilde is only a tilde.
        """
        return self.unescape(value.replace(self.delimiters.repetition, "\n"))

    def _components(self, value: str) -> list[str]:
        """It is for ids, codes and names. One that is cut here is still too long to be taken for an id."""
        parts = value.split(self.delimiters.component, 12)
        return ["" if part == _NULL else self.unescape(part[: 2 * MAX_NAME_CHARACTERS]).strip() for part in parts]


def split_messages(chunks: Iterable[str]) -> Iterator[tuple[int, str | FeedError]]:
    """Yields each message with its first line's number. Batch headers and MLLP's bytes are dropped."""
    lines: list[str] = []
    start = size = 0
    for number, line in enumerate(split_lines(chunk.replace("\x1c", "\r") for chunk in chunks), 1):
        header = HEADER.match(line) if line else None
        if header or (line and _TRAILER.match(line)):
            if size:
                yield start, _joined(lines, size)
            lines, size = [], 0
            if not header or header["name"] != "MSH":
                continue
            line = header.string[header.start("name") :]
        elif not size and line is not None and not line.strip(" \t\r\n\x0b\x1a\0"):
            continue
        start = start if size else number
        size += MAX_RECORD_BYTES + 1 if line is None else len(line)
        if line and size <= MAX_RECORD_BYTES and len(lines) <= MAX_MESSAGE_LINES:
            lines.append(line)
    if size:
        yield start, _joined(lines, size)


def _joined(lines: list[str], size: int) -> str | FeedError:
    if len(lines) > MAX_MESSAGE_LINES:
        return FeedError("too_large", f"the message has more than the limit of {MAX_MESSAGE_LINES:,} lines")
    return "".join(lines) if size <= MAX_RECORD_BYTES else too_large("the message")


def parse_header(message: str) -> Segment:
    """Returns the MSH segment, with the delimiters and the charset that it declares."""
    header = HEADER.match(message)
    if not header or header["name"] != "MSH":
        raise FeedError("invalid_hl7", "the message doesn't start with an MSH segment")
    # A doubled backslash is left by a sender that escaped the message for JSON.
    delimiters = Delimiters(header["field"], *header["others"].replace("\\\\", "\\")[:5])
    line = _LINE_END.split(message[header.start("name") :], maxsplit=1)[0]
    fields = ["MSH", delimiters.field, *line.split(delimiters.field, _MAX_SPLITS)[1:]]
    declared = fields[18].upper().split(delimiters.repetition, _MAX_SPLITS) if len(fields) > 18 else []
    return Segment(fields, delimiters, next(filter(None, map(_codec, reversed(declared))), None))


def _codec(declared: str) -> str | None:
    name = declared.strip()
    return codec_named(_CHARSETS.get(name) or name.removeprefix("UNICODE ").replace("8859/", "iso8859-"))


def decode_message(message: str) -> str:
    """Returns a message that was cut from a stream with each byte as a character, decoded by its MSH-18."""
    return decode(message.encode("latin-1"), parse_header(message).charset)


def parse_segments(message: str) -> list[Segment]:
    header = parse_header(message)
    separator = header.delimiters.field
    opening = re.compile(rf"[ \t]*([A-Z][A-Z0-9]{{2}}){re.escape(separator)}")
    segments = [[""]]  # each as its lines; the first takes whatever strays after MSH
    separators = 0
    for line in _LINE_END.split(message.rstrip("\r\n\x1a\0"))[1:]:
        name = found[1] if (found := opening.match(line)) else None
        in_text = segments[-1][0].startswith("OBX") and separators == 5
        if name == "ADD":
            line = line.partition(separator)[2]
            segments[-1].append(line)
        elif name and (not in_text or _AFTER_TEXT.fullmatch(name)):
            segments.append([line.lstrip()])
            separators = 0
        elif not in_text and f"OBX{separator}" in line:
            raise FeedError("invalid_hl7", "an OBX segment doesn't start its line")
        else:
            segments[-1].append("\n" + line)
        separators += line.count(separator)
    texts = ("".join(lines).rstrip("\n") for lines in segments[1:])
    return [header, *(Segment(text.split(separator, _MAX_SPLITS), header.delimiters, header.charset) for text in texts)]
