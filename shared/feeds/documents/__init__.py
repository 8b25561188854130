"""Reads the text of what feeds carry: plain text, HTML, RTF, PDF, Word, Excel and CDA narrative."""
