"""CPU time and peak memory of each reader, at a large usual size and at ten times that: python -m benchmarks.readers

Each case runs in a fresh process, so that its peak is its own. Linux only, as it resets the peak through /proc.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from notesieve.producer.inputs import find_files, read_input
from notesieve.shared.events import Note
from notesieve.shared.feeds.columns import ReadOptions
from tests.support import feeds

LINE = "She was started on tamoxifen 20 mg daily for ductal carcinoma; no fever or cough."
NOTE = " ".join([LINE] * 50)

# Each builds a file from a count: of lines in one note, or of notes.
CASES: dict[str, Callable[[int], object]] = {
    "JSON note": lambda count: {"note_id": "n", "text": LINE * count},
    "HL7, an OBX a line": lambda count: feeds.oru(*[feeds.obx(LINE)] * count),
    "HL7, RTF in base64": lambda count: feeds.oru(
        feeds.obx("^TEXT^RTF^Base64^" + feeds.b64(feeds.rtf(rf"{{\b {LINE}}}\par " * count)), "ED")
    ),
    "FHIR, HTML": lambda count: feeds.document_reference(feeds.attachment(f"<p><b>{LINE}</b></p>" * count)),
    "C-CDA": lambda count: feeds.cda(f"<table>{f'<tr><td>{LINE}</td><td>a</td></tr>' * count}</table>"),
    "PDF, 50 lines a page": lambda count: feeds.pdf(*[f"{LINE}\n" * 50] * (count // 50)),
    "JSON Lines of notes": lambda count: (json.dumps({"note_id": "n", "text": NOTE}) + "\n") * count,
    "JSON array of notes": lambda count: [{"note_id": "n", "text": NOTE}] * count,
    "CSV of notes": lambda count: "note_id,text\n" + f"n,{NOTE}\n" * count,
    "HL7 batch of notes": lambda count: feeds.oru(*[feeds.obx(LINE)] * 50) * count,
    "FHIR Bundle of notes": lambda count: feeds.bundle(*[feeds.document_reference(feeds.attachment(NOTE))] * count),
}


def kibibytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def read(path: Path) -> None:
    for outcome, _ in read_input(find_files([path])[0], ReadOptions()):
        if not isinstance(outcome, Note):
            raise RuntimeError(f"the case gave no note: {outcome}")


def measure(warm_up: Path, path: Path) -> tuple[float, float]:
    """CPU milliseconds, and mebibytes above the warmed process."""
    read(warm_up)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = kibibytes("VmRSS"), time.process_time()
    read(path)
    return (time.process_time() - start) * 1000, max(kibibytes("VmHWM") - before, 0) / 1024


def main() -> None:
    print("| Input | Size, MB | CPU, ms | Peak, MiB |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for name, build in CASES.items():
            warm_up, *paths = (Path(folder, str(count)) for count in (50, 1_000, 10_000))
            for path in (warm_up, *paths):
                path.write_bytes(feeds.as_bytes(build(int(path.name))))
            times, peaks = zip(*(pool.submit(measure, warm_up, path).result() for path in paths), strict=True)
            sizes = [path.stat().st_size / 1e6 for path in paths]
            cells = [
                " → ".join(f"{value:,.{digits}f}" for value in values)
                for values, digits in ((sizes, 2), (times, 1), (peaks, 1))
            ]
            print(f"| {name} | {' | '.join(cells)} |")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
