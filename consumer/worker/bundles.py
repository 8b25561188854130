"""Keeps the serving pipeline with its pool, and prepares its successor while it serves."""

import threading
import time
from collections.abc import Callable

from notesieve.consumer.bundle.manifest import MANIFEST_FILE
from notesieve.consumer.isolation import check_pipeline
from notesieve.consumer.metrics import Metrics
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.pool import Pool
from notesieve.shared.logs import describe, get_logger
from notesieve.shared.settings import ModelSettings, Settings

log = get_logger(__name__)

_WATCH_SECONDS = 1.0


def load_pipeline(settings: ModelSettings) -> Pipeline:
    """Each setting of the model group is an argument of the same name."""
    arguments = {name: getattr(settings, name) for name in ModelSettings.model_fields}
    if settings.bundle and settings.bundle.is_symlink():  # it could be moved between the reading of two files
        arguments["bundle"] = settings.bundle.resolve()
    return Pipeline.load(**arguments)


class Bundles:
    def __init__(self, load: Callable[[], Pipeline], settings: Settings, metrics: Metrics) -> None:
        self._load = load
        self._settings = settings
        self._metrics = metrics
        self._seen = self._version()  # before loading, so that a change meanwhile is not missed
        self._look_due = 0.0
        self._wanted = False
        self._loader: threading.Thread | None = None
        self._serving: Pool | None = None
        self._prepared: list[Pool] = []

    def reload(self) -> None:
        """This is safe in a signal handler."""
        self._wanted = True

    def current(self) -> Pool:
        """The loop calls this between batches, so that one batch has one bundle. The first call loads it."""
        if self._serving is None:
            self._serving = self._announced(self._started(self._load()))
        elif self._prepared:
            self._serving.close()
            self._serving = self._announced(self._prepared.pop(0))
        self._look_for_changes()
        if self._wanted and not (self._loader and self._loader.is_alive()):
            self._wanted = False
            self._loader = threading.Thread(target=self._prepare, name="bundle-loader", daemon=True)
            self._loader.start()
        return self._serving

    def close(self) -> None:
        for pool in filter(None, [self._serving, *self._prepared]):
            pool.close()

    def _started(self, pipeline: Pipeline) -> Pool:
        pool = Pool(pipeline, self._settings)
        pool.start()
        return pool

    def _announced(self, pool: Pool) -> Pool:
        self._metrics.serve(pool.pipeline)
        log.info("bundle_serving", bundle=pool.pipeline.bundle.id, backend=pool.pipeline.backend, processes=pool.size)
        return pool

    def _prepare(self) -> None:
        try:
            pipeline = self._load()
            check_pipeline(pipeline)
            self._prepared.append(self._started(pipeline))
        except Exception as error:
            log.error("bundle_refused", **describe(error))
            self._metrics.reloads.labels("refused").inc()
        else:
            self._metrics.reloads.labels("loaded").inc()

    def _look_for_changes(self) -> None:
        if time.monotonic() < self._look_due:
            return
        self._look_due = time.monotonic() + _WATCH_SECONDS
        version = self._version()
        if version is not None and version != self._seen:
            self._seen, self._wanted = version, True

    def _version(self) -> object:
        """The version changes with any file of the bundle or the terms, so a half-copied one is tried again."""
        folder, terms = self._settings.bundle, self._settings.terms
        try:
            if folder and not (folder / MANIFEST_FILE).exists():
                return None
            watched = [*(folder.resolve().rglob("*") if folder else ()), *filter(None, [terms])]
            files = {path: path.stat() for path in watched}
        except OSError:  # in the midst of a change
            return None
        return {path: (status.st_ino, status.st_size, status.st_mtime_ns) for path, status in files.items()}
