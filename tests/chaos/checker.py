"""Judges a run as a `read_committed` subscriber would, from the topics alone. It shares no logic with the worker.

Its notes are JSON, one or more to a record, and no two of them have the same identity and revision.
"""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Input:
    place: tuple  # partition and offset
    timestamp: int
    value: bytes | None
    replayed: bool = False

    @property
    def notes(self):
        """By source, id and revision; or None, if the record is junk."""
        try:
            notes = [json.loads(line) for line in (self.value or b"").splitlines()]
            return {(n.get("source"), n["note_id"], n.get("revision", self.timestamp)): n for n in notes}
        except (ValueError, KeyError):
            return None


@dataclass
class Judgement:
    notes: int = 0
    results: int = 0
    dead_letters: int = 0
    lost: list = field(default_factory=list)
    doubled: list = field(default_factory=list)
    half_published: list = field(default_factory=list)
    invented: list = field(default_factory=list)
    wrong_state: list = field(default_factory=list)
    condemned: list = field(default_factory=list)  # ordinary notes among the dead letters

    @property
    def faults(self):
        return {name: found for name, found in vars(self).items() if isinstance(found, list) and found}


def check(sandbox):
    settings = sandbox.settings()
    inputs = [
        Input(
            (r.partition(), r.offset()), r.timestamp()[1], r.value(), "notesieve-timestamp" in dict(r.headers() or ())
        )
        for r in sandbox.records(settings.notes_topic)
    ]
    return judge(inputs, *map(sandbox.events, (settings.strong_topic, settings.weak_topic, settings.dead_topic)))


def judge(inputs, strong, weak, letters):
    notes = {key: note for record in inputs if not record.replayed for key, note in (record.notes or {}).items()}
    judgement = Judgement(notes=len(notes), dead_letters=len(letters))
    results = _whole_results(strong, weak, judgement)
    dead = _dead_notes(inputs, letters, judgement)
    replays = Counter(key for record in inputs if record.replayed for key in record.notes or ())
    for key in notes:
        _tally(key, results[key] + dead[key], 1 + min(replays[key], dead[key]), judgement)
    judgement.condemned += [key for key in dead if _is_ordinary(notes.get(key))]
    served = {key: note for key, note in notes.items() if results[key]}
    replaced = Counter((key[0], note["replaces"]) for key, note in served.items() if note.get("replaces"))
    unasked = Counter(key[:2] for key in results.elements() if key not in notes)
    judgement.invented += list(unasked - replaced)
    judgement.lost += list(replaced - unasked)
    judgement.results = sum(results[key] for key in notes)
    for events in (strong, weak):
        _check_final_state(events, served, replaced, judgement)
    return judgement


def _is_ordinary(note):
    """Poison says so in its text, and metadata can be too large for any result."""
    return note is not None and "POISON-" not in note.get("text", "") and not note.get("metadata")


def _tally(what, found, expected, judgement):
    if found != expected:
        (judgement.lost if found < expected else judgement.doubled).append(what)


def _key(event):
    return event["source"], event["note_id"], event["revision"]


def _whole_results(strong, weak, judgement):
    """How often each revision was published."""
    copies = defaultdict(Counter)
    parts = {}
    for topic, events in enumerate((strong, weak)):
        for event in events:
            copies[_key(event), event["result_id"]][topic, event["part"]] += 1
            parts[event["result_id"], topic] = event["parts"]
    results = Counter()
    for (key, result_id), seen in copies.items():
        counts = [seen[topic, part + 1] for topic in (0, 1) for part in range(parts.get((result_id, topic), 1))]
        if min(counts) != max(counts):
            judgement.half_published.append(key)
        results[key] += max(counts)
    return results


def _dead_notes(inputs, letters, judgement):
    """How often each revision became a dead letter. A letter that names no revision stands for its whole record."""
    records = {record.place: record for record in inputs}
    dead, by_place = Counter(), Counter()
    for letter in letters:
        place = letter["origin"]["partition"], letter["origin"]["offset"]
        by_place[place] += 1
        dead.update(list(records[place].notes or ()) if letter["revision"] is None else [_key(letter)])
    for place, record in records.items():
        if record.notes is None:
            _tally(place, by_place[place], 1, judgement)
    return dead


def _check_final_state(events, served, replaced, judgement):
    """For each identity, the result with the highest revision stands, and of equals the later."""
    standing = {}
    for event in events:
        identity = _key(event)[:2]
        if identity not in standing or event["revision"] >= standing[identity]["revision"]:
            standing[identity] = event
    latest = {key[:2]: served[key] for key in sorted(served, key=lambda key: key[2])}
    for identity in latest.keys() | replaced.keys():
        event, note = standing.get(identity), latest.get(identity)
        if event is None:
            right = False
        elif identity in replaced or note.get("status") == "retracted":
            right = event["status"] == "retracted" and not event["entities"]
        else:
            text = note["text"]
            right = event["status"] != "retracted" and event["text_sha256"] == hashlib.sha256(text.encode()).hexdigest()
            right = right and all(text[e["start"] : e["end"]] == e["text"] for e in event["entities"])
        if not right and identity not in judgement.wrong_state:
            judgement.wrong_state.append(identity)
