"""Prints a corpus's notes over and over as new ones, one a second, for `notesieve produce -`."""

import itertools
import json
import sys
import time
import uuid
from pathlib import Path

if __name__ == "__main__":
    texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_bytes().splitlines()]
    for text in itertools.cycle(texts):
        print(json.dumps({"note_id": uuid.uuid4().hex, "source": "sample", "text": text}), flush=True)
        time.sleep(1)
