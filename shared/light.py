"""Names what the light install leaves out, and tells a user who needs it what to do.

`deploy/light.py` imports this before any library is installed, so it uses only Python's own.
"""

# Each library's name to pip, by its name to `import`. Serving a BERT-family bundle on a CPU uses none of them.
LEFT_OUT = {
    "torch": "torch",
    "transformers": "transformers",
    "sentencepiece": "sentencepiece",
    "sklearn": "scikit-learn",
    "threadpoolctl": "threadpoolctl",
    "pyarrow": "pyarrow",
}
FULL_INSTALL = "`pip install .` in notesieve's source folder installs everything"


def install_advice(error: BaseException | None) -> str | None:
    """Return one line on what to install, if the error comes from a library that the light install leaves out."""
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and (library := LEFT_OUT.get(str(error.name).partition(".")[0])):
            return f"this needs {library}: `pip install {library}` adds it; {FULL_INSTALL}"
        error = error.__cause__
    return None
