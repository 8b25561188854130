"""The visible text of HTML."""

import re

from lxml import etree

from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.limits import check_items
from notesieve.shared.feeds.outcomes import FeedError

_PIECE = 2**16
# Older parsers take `<5 mm` for a tag, and all take `<LLN` for one.
_LONE_BRACKET = re.compile(r"<(?![!?]|/?[A-Za-z][\w:.-]*+(?:\s[^<>]*+)?/?>|[a-z]+\s+[\w-]+=[\"'])")


def html_text(html: str) -> str:
    check_items("the HTML", html.count("<"))
    layout = Layout()
    parser = etree.HTMLParser(target=layout, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    data = ("<body>" + _LONE_BRACKET.sub("&lt;", html)).encode(errors="replace")
    try:
        for start in range(0, len(data), _PIECE):  # in pieces, so that passing a limit stops the parser
            parser.feed(data[start : start + _PIECE])
        parser.close()
    except etree.LxmlError:
        raise FeedError("bad_attachment", "the HTML can't be parsed") from None
    return layout.close()
