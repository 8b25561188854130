"""The faults. Each strikes a settled stage, makes sure that it took effect, and returns when it is over."""

import signal
import time

import psutil

from notesieve.consumer.worker.quarantine import ATTEMPTS
from notesieve.shared.kafka import create_admin
from tests.chaos.stage import TRANSACTION_SECONDS

PAST_THE_SESSION_TIMEOUT = 5


def _victim(stage):
    return stage.random.choice(sorted(stage.fleet.live))


def _trigger(stage, step, signal_name, struck):
    """Arms one worker, and its successor if it dies of something else first."""
    name = _victim(stage)
    armed = []

    def condition():
        if (worker := stage.fleet.live[name]) not in armed:
            armed.append(worker)
            (worker.folder / "trigger").write_text(f"{step} {signal_name}")
        return next((each for each in armed if not (each.folder / "trigger").exists() and struck(each)), None)

    return stage.until(condition, f"a worker to reach the step {step}")


def kill_at(stage, step):
    _trigger(stage, step, "SIGKILL", lambda worker: worker.process.poll() == -signal.SIGKILL)


def kill_at_random(stage):
    stage.send(60)
    time.sleep(stage.random.uniform(0, 0.25))
    stage.fleet.live[_victim(stage)].kill()


def kill_after_each_assignment(stage):
    """A slow note keeps each attempt open, and the later kills leave even a busy machine the time to begin one."""
    delays = [*(stage.random.uniform(0.01, 0.15) for _ in range(4)), *[0.5] * 4]
    with stage.lone_worker(TEST_SLOW="CALL") as name:
        stage.send_text("A SLOW recovery from pneumonia.")
        for delay in delays:
            worker = stage.fleet.live[name]
            while not worker.logged("partitions_assigned") and worker.process.poll() is None:
                time.sleep(0.005)
            time.sleep(delay)
            worker.kill()
            stage.fleet.tend()


def starve_of_memory(stage):
    """The worker can serve a sentence, and dies on a page."""
    with stage.lone_worker(TEST_MEMORY_CHARACTERS="1000"):
        stage.send_text("She takes tamoxifen, and has no fever. " * 50)
        enough = len(stage.fleet.ended) + ATTEMPTS + 3
        stage.until(lambda: len(stage.fleet.ended) >= enough, "more deaths than poison would cause")


def stop_during_a_slow_note(stage, kind):
    """Each SIGTERM comes while the note is in hand. Gives the exit statuses."""
    statuses = []
    with stage.lone_worker(NOTESIEVE_SHUTDOWN_TIMEOUT="3", TEST_SLOW=kind) as name:
        stage.send_text("A SLOW recovery from pneumonia.")
        for _ in range(ATTEMPTS + 2):
            stage.until(lambda: stage.fleet.live[name].logged("slow_note"), "the slow note")
            statuses.append(stage.fleet.stop(name))
            stage.fleet.start(name)
    return statuses


def lose_a_host(stage):
    """The successor has another id, so nothing aborts the open transaction until it times out."""
    worker = _trigger(stage, "offsets_sent", "SIGSTOP", _is_stopped)
    name = next(name for name, each in stage.fleet.live.items() if each is worker)
    worker.kill()
    stage.fleet.ended.append(stage.fleet.live.pop(name))
    stage.fleet.start(f"{name[0]}{len(stage.fleet.ended)}")


def _is_stopped(worker):
    return worker.process.poll() is None and psutil.Process(worker.process.pid).status() == psutil.STATUS_STOPPED


def freeze_at(stage, step):
    """The zombie wakes with a batch in hand, after its partitions have gone to another worker."""
    zombie = _trigger(stage, step, "SIGSTOP", _is_stopped)
    taken_before = len(zombie.logged("partitions_lost"))
    stage.pause(PAST_THE_SESSION_TIMEOUT)
    zombie.process.send_signal(signal.SIGCONT)
    stage.until(
        lambda: zombie.process.poll() is not None or len(zombie.logged("partitions_lost")) > taken_before,
        "the zombie to learn that it was evicted",
    )


def scale_to(stage, number):
    fleet = stage.fleet
    while len(fleet.live) < number:
        fleet.start(next(name for name in "abc" if all(not taken.startswith(name) for taken in fleet.live)))
    while len(fleet.live) > number:
        stage.send(40)
        fleet.stop(_victim(stage))


def rescale(stage):
    scale_to(stage, 1 if len(stage.fleet.live) == 3 else 3)


def start_a_twin(stage):
    """Two workers with one transactional id: the older is fenced."""
    fleet, name = stage.fleet, _victim(stage)
    with fleet.live[name] as older:
        fleet.start(name)
        fleet.ended.append(older)
        stage.until(lambda: older.process.poll() is not None, "the older twin to be fenced")


def reload_the_bundle(stage):
    worker = stage.fleet.live[_victim(stage)]
    before = len(worker.logged("bundle_serving"))
    worker.process.send_signal(signal.SIGHUP)
    stage.until(
        lambda: len(worker.logged("bundle_serving")) > before or worker.process.poll() is not None, "the reload"
    )


def poison(stage, kind):
    note_id, dead = stage.send_poison(kind), stage.sandbox.settings().dead_topic
    stage.until(lambda: any(letter["note_id"] == note_id for letter in stage.sandbox.events(dead)), "its dead letter")


def _mid_transaction(stage, strike):
    """Strikes the cluster while a worker's transaction is open, and lets the worker go on at once."""
    worker = _trigger(stage, stage.random.choice(("half_produced", "produced", "offsets_sent")), "SIGSTOP", _is_stopped)
    strike()
    worker.process.send_signal(signal.SIGCONT)


def restart_the_broker(stage, node=1):
    _mid_transaction(stage, lambda: stage.cluster.kill(node))
    stage.pause(2 if len(stage.cluster.nodes) == 1 else 8)  # long enough for another node to take over
    stage.cluster.start()
    stage.until(lambda: _all_in_sync(stage), "every replica to catch up")


def _all_in_sync(stage):
    topics = create_admin(stage.sandbox.settings()).list_topics(timeout=120).topics.values()
    return all(len(each.isrs) == len(each.replicas) for topic in topics for each in topic.partitions.values())


def kill_a_leader(stage):
    settings = stage.sandbox.settings()
    topic = stage.random.choice((settings.notes_topic, settings.strong_topic, settings.weak_topic))
    restart_the_broker(stage, create_admin(settings).list_topics(timeout=120).topics[topic].partitions[0].leader)


def kill_the_group_coordinator(stage):
    admin = create_admin(settings := stage.sandbox.settings())
    restart_the_broker(stage, admin.describe_consumer_groups([settings.group])[settings.group].result().coordinator.id)


def kill_a_transaction_coordinator(stage):
    settings = stage.sandbox.settings()
    partitions = create_admin(settings).list_topics(timeout=120).topics["__transaction_state"].partitions
    hashed = 0  # as Java hashes a string, which is how Kafka places a transactional id
    for character in f"{settings.group}-{_victim(stage)}":
        hashed = (31 * hashed + ord(character) + 2**31) % 2**32 - 2**31
    restart_the_broker(stage, partitions[abs(hashed) % len(partitions)].leader)


def freeze_the_cluster(stage):
    def signal_all(number):
        for process in stage.cluster.processes.values():
            process.send_signal(number)

    _mid_transaction(stage, lambda: signal_all(signal.SIGSTOP))
    try:
        stage.pause(TRANSACTION_SECONDS + 3)
    finally:
        signal_all(signal.SIGCONT)
    stage.until(lambda: _all_in_sync(stage), "every replica to catch up")
