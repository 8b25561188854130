"""Builds and opens a vocabulary of two million invented names: python -m benchmarks.vocabulary [NAMES]

Half of the names are concepts and half synonyms, in Athena's format. Linux only, as it reads memory from /proc.
"""

import random
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from notesieve.consumer.annotators.concepts.index import Index
from notesieve.vocabulary.build import build_vocabulary

SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]
WORDS = ["".join(each) for each in product(SYLLABLES, SYLLABLES, ("l", "ma", "nic", "sis", "ral", "tomy", "pathy"))]
COLUMNS = (
    "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code invalid_reason"
)
LOOK_UPS = 20_000


def name_of(number: int) -> str:
    chance = random.Random(number)
    return " ".join(chance.choices(WORDS, k=chance.randint(2, 6)))


def write_download(folder: Path, names: int) -> None:
    with (folder / "CONCEPT.csv").open("w") as concepts, (folder / "CONCEPT_SYNONYM.csv").open("w") as synonyms:
        print(*COLUMNS.split(), sep="\t", file=concepts)
        print("concept_id\tconcept_synonym_name\tlanguage_concept_id", file=synonyms)
        for number in range(0, names, 2):
            print(f"{number}\t{name_of(number)}\tCondition\tSNOMED\tDisorder\tS\t{number * 7919}\t", file=concepts)
            print(f"{number}\t{name_of(number + 1)}\t4180186", file=synonyms)


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def build(folder: Path) -> dict[str, float]:
    started = time.process_time()
    build_vocabulary([folder], folder / "out")
    return {
        "build, CPU seconds": time.process_time() - started,
        "build, peak MB": megabytes("VmHWM"),
        "on disk, MB": sum(each.stat().st_size for each in (folder / "out").iterdir()) / 1e6,
    }


def use(folder: Path, names: int) -> dict[str, float]:
    asked = [name_of(number) for number in random.Random(0).choices(range(names), k=LOOK_UPS)]
    private, started = megabytes("RssAnon"), time.process_time()
    index = Index(folder / "out")
    opened = time.process_time()
    found = sum(bool(index.find("disease", name)) for name in asked)
    return {
        "open, CPU seconds": opened - started,
        "look-up, CPU µs": (time.process_time() - opened) / LOOK_UPS * 1e6,
        "share found": found / LOOK_UPS,
        "private memory in use, MB": megabytes("RssAnon") - private,
    }


def main(names: int = 2_000_000) -> None:
    # Each step has a fresh process, so that its memory is its own.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        write_download(Path(scratch), names)
        figures = pool.submit(build, Path(scratch)).result() | pool.submit(use, Path(scratch), names).result()
    for name, figure in figures.items():
        print(f"{name:28}{figure:10.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
