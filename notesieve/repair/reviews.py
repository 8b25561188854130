"""The audit sample and its answers, as rows to repair a bundle from."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.bundle.manifest import LINEAGE_FILE
from notesieve.measures.samples import Samples
from notesieve.review.ledger import Ledger, Snapshot
from notesieve.review.weights import reviewed_samples, sampling_weights
from notesieve.shared.errors import CorpusError
from notesieve.shared.kafka import await_broker
from notesieve.shared.settings import Settings

_FEWEST_REVIEWS = 50
_FEWEST_OF_A_KIND = 10


@dataclass(frozen=True)
class Reviews:
    samples: Samples  # the audit events that have an answer
    sampled: Samples  # all of them. Their `right` is unknown, and `note` is -1 for a note with no reviews


def lineage_of(bundle: Bundle) -> list[str]:
    repaired = LINEAGE_FILE in bundle.manifest.files
    return [bundle.id, *(json.loads((bundle.folder / LINEAGE_FILE).read_bytes()) if repaired else ())]


def read_snapshot(settings: Settings, since: datetime | None, feature_names: tuple[str, ...] = ()) -> Snapshot:
    await_broker(settings)
    ledger = Ledger(settings, since, feature_names)
    ledger.catch_up()
    return ledger.snapshot()


def read_reviews(settings: Settings, bundle: Bundle, feeds: Collection[str], since: datetime | None) -> Reviews:
    return reviews_of(read_snapshot(settings, since, bundle.feature_names), bundle, feeds)


def reviews_of(snapshot: Snapshot, bundle: Bundle, feeds: Collection[str] = ()) -> Reviews:
    lineage = lineage_of(bundle)
    usable = {
        case.id: case.features
        for case in snapshot.cases
        if case.bundle in lineage and case.label in bundle.labels and (not feeds or case.feed in feeds)
        if case.features is not None and np.isfinite(case.features).all()
    }
    if not usable:
        raise CorpusError(
            f"of {len(snapshot.cases)} audit events, none is from the bundle {bundle.id}"
            f"{' and the feeds given' if feeds else ''}; --bundle must name the one that the workers serve"
        )
    # Partitions arrive in any order, which must not decide the folds, and with them the bundle and the advice.
    cases = sorted((case for case in snapshot.cases if case.id in usable), key=lambda case: case.id)
    reviewed, samples = reviewed_samples(cases, snapshot.answers, bundle.labels)
    kinds = {"right": samples.right.sum(), "wrong": (~samples.right).sum()}
    for verdict in ("strong", "weak") if any(bundle.tree.cuts.values()) else ():
        kinds[verdict] = sum(case.verdict == verdict for case in reviewed)
    if len(samples) < _FEWEST_REVIEWS or min(kinds.values()) < _FEWEST_OF_A_KIND or not samples.note.any():
        raise CorpusError(
            f"there are {len(samples)} reviews ({', '.join(f'{count} {kind}' for kind, count in kinds.items())}). "
            f"A repair needs {_FEWEST_REVIEWS} from several notes, with {_FEWEST_OF_A_KIND} of each kind, and a good "
            "one needs hundreds: run `notesieve review`"
        )
    numbers = dict(zip((case.note for case in reviewed), samples.note.tolist(), strict=True))
    sampled = Samples(
        features=np.array([usable[case.id] for case in cases]),
        label=np.array([bundle.labels.index(case.label) for case in cases]),
        note=np.array([numbers.get(case.note, -1) for case in cases]),
        right=np.zeros(len(cases), dtype=bool),
        weight=sampling_weights(cases),
    )
    return Reviews(replace(samples, features=np.array([usable[case.id] for case in reviewed])), sampled)
