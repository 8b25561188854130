"""`python -m tests.chaos`: many notes through many faults on a three-node cluster.

It fails if a note is lost or doubled, an ordinary one becomes a dead letter, or the sinks' tables are wrong.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos import faults
from tests.chaos.sinks import sinks_beside
from tests.chaos.stage import NEWER_PROTOCOL, quick_cluster, staged
from tests.support.faulty_worker import STEPS
from tests.support.workers import notesieve

# How often each comes in 100 faults, the fault, and its arguments.
REPERTOIRE = [
    *((6, faults.kill_at, step) for step in STEPS),
    *((2, faults.freeze_at, step) for step in STEPS),
    (16, faults.kill_at_random),
    (1, faults.kill_after_each_assignment),
    (1, faults.starve_of_memory),
    (1, faults.stop_during_a_slow_note, "SLICES"),
    (1, faults.stop_during_a_slow_note, "CALL"),
    (3, faults.lose_a_host),
    (8, faults.rescale),
    (4, faults.start_a_twin),
    (4, faults.reload_the_bundle),
    (3, faults.poison, "RAISE"),
    (2, faults.poison, "KILL"),
    (2, faults.kill_a_leader),
    (2, faults.kill_the_group_coordinator),
    (2, faults.kill_a_transaction_coordinator),
    (2, faults.freeze_the_cluster),
]


def schedule(number, seed):
    """Every kind comes once before any comes twice."""
    shuffler = random.Random(seed)
    each_once = [tuple(fault) for _, *fault in REPERTOIRE]
    the_rest = [tuple(fault) for times, *fault in REPERTOIRE for _ in range(times - 1)]
    shuffler.shuffle(each_once)
    shuffler.shuffle(the_rest)
    deck = each_once + the_rest
    chosen = [deck[index % len(deck)] for index in range(number)]
    shuffler.shuffle(chosen)
    return chosen


def run(folder, notes, number, seed, protocol, processes):
    started, struck, sinks_struck = time.monotonic(), Counter(), Counter()
    variables = NEWER_PROTOCOL if protocol == "consumer" else {}
    with (
        quick_cluster(folder / "kafka", 3) as cluster,
        staged(cluster, folder, seed=seed, workers=2, NOTESIEVE_PROCESSES=str(processes), **variables) as stage,
        sinks_beside(stage, folder, **variables) as (sinks, strike_sinks),
    ):
        for index, (fault, *arguments) in enumerate(schedule(number, seed), start=1):
            stage.send(max(notes * index // number - stage.sent, 0))
            progress = f"{time.monotonic() - started:5.0f} s  fault {index}/{number}, {stage.sent} notes:"
            print(progress, fault.__name__, *arguments, file=sys.stderr)
            fault(stage, *arguments)
            struck[fault.__name__] += 1
            stage.settle()
            sinks_struck[strike_sinks(index)] += 1
        before = stage.finish()
        exits = Counter(worker.process.returncode for worker in stage.fleet.ended)
        reasons = Counter(letter["reason"] for letter in stage.sandbox.events(stage.sandbox.settings().dead_topic))
        after = replay_after_a_cure(stage)
        in_tables = sinks.faults()
    return {
        "seed": seed,
        "protocol": protocol,
        "processes": processes,
        "notes": after.notes,  # a few are sent while the workers stop for the cure
        "faults": struck.total(),
        "by_fault": struck,
        "sink_faults": sinks_struck,
        "worker_exits_by_status": exits,
        "aborted_batches": stage.fleet.logs.count('"batch_aborted"'),
        "poison_notes": stage.poisons,
        "dead_letters": reasons,
        "results_after_replay": after.results,
        "found": before.faults,
        "found_after_replay": after.faults,
        "found_in_tables": in_tables,
        "seconds": round(time.monotonic() - started),
    }


def replay_after_a_cure(stage):
    stage.fleet.variables["TEST_CURED"] = "1"
    faults.scale_to(stage, 0)
    faults.scale_to(stage, 1)
    notesieve(stage.sandbox, "dead-letters", "replay").check_returncode()
    return stage.finish()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--notes", type=int, default=20_000, help="at least this many")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--protocol", choices=("classic", "consumer"), default="classic")
    parser.add_argument("--processes", type=int, default=1, help="of each worker")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="notesieve-chaos-"))
    print(f"The logs are in {folder}, which is kept if the run fails.", file=sys.stderr)
    report = run(folder, arguments.notes, arguments.faults, arguments.seed, arguments.protocol, arguments.processes)
    print(json.dumps(report, indent=2))
    found = report["found"] or report["found_after_replay"] or report["found_in_tables"]
    if found or report["results_after_replay"] != report["notes"]:
        sys.exit(1)
    shutil.rmtree(folder)


main()
