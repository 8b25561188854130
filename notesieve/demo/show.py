"""Runs the demo from start to finish."""

from contextlib import ExitStack, closing

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.worker import running
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.demo.cluster import demo_cluster, has_own_cluster
from notesieve.demo.stream import NoteFailed, await_partitions, round_trip
from notesieve.demo.summary import summary
from notesieve.display.card import card, legend
from notesieve.display.output import warn
from notesieve.display.styles import FAINT
from notesieve.inputs import Inputs
from notesieve.producer.publisher import Publisher
from notesieve.shared.settings import Settings
from notesieve.subscriber import Subscriber


def show_demo(given: Settings, inputs: Inputs, screen: Console, *, invented: bool) -> int:
    """Returns how many notes got no result."""
    failed, progress = 0, Console(stderr=True)
    with ExitStack() as stack:
        with progress.status("Loading the model and starting a worker"):
            pipeline = load_pipeline(given)
            settings = stack.enter_context(demo_cluster(given))
            thread = stack.enter_context(running(settings, pipeline))
            publisher = stack.enter_context(Publisher(settings))
            topics = (settings.strong_topic, settings.weak_topic, settings.dead_topic)
            subscriber = stack.enter_context(closing(Subscriber(settings, topics, True, f"{settings.group}.reader")))
        screen.print(_introduction(settings, pipeline, has_own_cluster(given), invented))
        with progress.status("Waiting for the worker to join its consumer group"):
            await_partitions(thread)
        for note in inputs:
            try:
                for result in round_trip(note, publisher, thread, subscriber):
                    screen.print(card(result))
            except NoteFailed as error:
                failed += 1
                warn(f"{inputs.place}: {error}")
    # The worker counts after its commit, so the figures are whole only once it has stopped.
    screen.print("", summary(thread.worker.metrics.registry), sep="")
    if invented:
        screen.print(Text.assemble("\nNow try your own notes: ", ("notesieve demo FILE_OR_FOLDER", "bold")))
    return failed


def _introduction(settings: Settings, pipeline: Pipeline, own_cluster: bool, invented: bool) -> Group:
    if own_cluster:
        broker = f"{settings.bootstrap_servers}, in topics of the demo's own ({settings.group}.*), deleted at the end"
    else:
        broker = "librdkafka's built-in broker, in memory. For real Kafka, give --bootstrap-servers"
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style=FAINT)
    facts.add_row("Kafka", broker)
    facts.add_row("Model", f"bundle {pipeline.bundle.id} on {pipeline.backend}")
    if invented:
        facts.add_row("Notes", "invented; what you see in them is what the model found, mistakes included")
    facts.add_row("Key", legend())
    title = Text.assemble(("notesieve", "bold"), "  producer → Kafka → worker → strong and weak topics → subscriber")
    return Group(title, "", facts, "")
