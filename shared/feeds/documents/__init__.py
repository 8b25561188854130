"""The text of what feeds carry: plain text, HTML, RTF, PDF and CDA narrative."""
