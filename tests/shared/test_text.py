import pytest

from notesieve.shared.text import decode

TEXT = "Ménière’s: 25 µg, 3×½ cm"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
@pytest.mark.parametrize("declared", [None, "us-ascii", "ISO-8859-1", "UTF-8", "utf-16", "zlib", "no such charset"])
def test_common_encodings_are_read_whatever_is_declared(encoding, declared):
    assert decode(TEXT.encode(encoding), declared) == TEXT


@pytest.mark.parametrize(("stray", "shown"), [(b"\x96", "–"), (b"\xe9", "é"), (b"\xc3", "Ã"), (b"\x81", "\ufffd")])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_stray_byte_costs_at_most_itself(stray, shown, mark):
    text = "β-hCG ≥5, 3×4 cm, Łódź 🙂"
    assert decode(mark + text.encode() + stray + text.encode()) == text + shown + text


def test_a_declared_charset_is_followed_past_a_bad_byte():
    assert decode("Астма".encode("cp1251"), "windows-1251") == "Астма"
    assert decode(b"\xff " + "喘息".encode("shift_jis"), '"Shift_JIS"') == "\ufffd 喘息"


def test_no_bytes_are_no_text():
    assert decode(b"") == ""
