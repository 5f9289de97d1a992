"""The executor `ray`. The engine plans and commits; this carries bytes to workers and back."""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sandur import _command, _native
from sandur.errors import _from_engine

try:
    import ray
except ImportError as missing:
    raise _from_engine(
        "UNSUPPORTED_FEATURE",
        f"the executor `ray` needs the package ray: {missing}",
        'Install Sandur with its extra: pip install ".[ray]" in a clone.',
    ) from None

_Conf = Mapping[str, str]
# Enough to keep a cluster busy and make it grow. Waiting costs more with each.
_FEWEST_PENDING = 256
_POLL_SECONDS = 0.1
_CANCEL_SECONDS = 10
_QUIET_SECONDS = 1
_log = logging.getLogger("sandur")
_connecting = threading.Lock()


def _number(conf: _Conf, key: str, default: int, least: int) -> int:
    text = conf.get(key, str(default))
    if not (text.isascii() and text.isdigit() and least <= int(text) <= 1024):
        hint = f"Set it to a whole number from {least} to 1024."
        raise _from_engine("INVALID_SETTING", f"{key} cannot be {text!r}", hint)
    return int(text)


def _connect(conf: _Conf) -> None:
    with _connecting:
        if ray.is_initialized():
            return
        try:
            # "auto" never starts a cluster, which on one machine would only be slower.
            address = conf.get("sandur.ray.address", "auto")
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise _from_engine(
                "CONNECTION_FAILED",
                f"cannot reach a Ray cluster: {error}",
                "Start one with `ray start --head`, or name it in sandur.ray.address.",
            ) from error


def slots(conf: _Conf) -> int:
    cpus = _number(conf, "sandur.ray.task.cpus", 1, 1)
    _connect(conf)
    return int(ray.cluster_resources().get("CPU", 0)) // cpus


def sandur_task(plan: bytes, task: bytes, threads: int) -> bytes:
    return _native.run_task(plan, task, threads)


_remote_task = ray.remote(sandur_task)


class _Progress:
    """One line that rewrites itself in a terminal or notebook, and the log everywhere."""

    def __init__(self, job: _native.Job, conf: _Conf) -> None:
        watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        wanted = conf.get("sandur.ray.progress", str(watched and not _command.is_running))
        self._prints = wanted.lower() == "true"
        self._name = "".join(c if c.isprintable() else "?" for c in job.name)
        self._total = len(job)
        self._next = time.monotonic() + _QUIET_SECONDS
        self._printed = False

    def _line(self, done: int) -> str:
        return f"{self._name}: {done:,} of {self._total:,} tasks"

    def update(self, done: int) -> None:
        if time.monotonic() < self._next:
            return
        self._next = time.monotonic() + _QUIET_SECONDS
        _log.debug("%s", self._line(done))
        if self._prints:
            print("\r" + self._line(done), end="", file=sys.stderr, flush=True)
            self._printed = True

    def close(self, done: int) -> None:
        _log.info("%s", self._line(done))
        if self._printed:
            print("\r" + self._line(done), file=sys.stderr, flush=True)


def _abandon(job: _native.Job, pending: Mapping[Any, int]) -> None:
    """A task that is stopped removes its files. The job removes those of one that had ended."""
    for reference in pending:
        ray.cancel(reference)
    ended, _ = ray.wait(list(pending), num_returns=len(pending), timeout=_CANCEL_SECONDS)
    for reference in ended:
        with suppress(ray.exceptions.RayError):
            job.finish(pending[reference], ray.get(reference))


def run(job: _native.Job, conf: _Conf) -> None:
    most_pending = max(_FEWEST_PENDING, 2 * slots(conf))
    cpus = _number(conf, "sandur.ray.task.cpus", 1, 1)
    retries = _number(conf, "sandur.ray.task.retries", 3, 0)
    remote = _remote_task.options(num_cpus=cpus, max_retries=retries, name="sandur_task")
    progress = _Progress(job, conf)
    pending: dict[Any, int] = {}
    done = 0
    try:
        plan = ray.put(job.plan)
        while done < len(job) and not job.stopped:
            for task in range(done + len(pending), min(done + most_pending, len(job))):
                pending[remote.remote(plan, job.task(task), cpus)] = task
            for reference in ray.wait(list(pending), timeout=_POLL_SECONDS)[0]:
                job.finish(pending.pop(reference), ray.get(reference))
                done += 1
            progress.update(done)
    except ray.exceptions.RayError as error:
        cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else error
        raise _from_engine(
            "QUERY_FAILED",
            f"Ray could not run a task: {type(cause).__name__}: {cause}",
            "Nothing was committed. Every node needs the same Sandur package, and enough memory.",
        ) from error
    finally:
        progress.close(done)
        if pending:
            _abandon(job, pending)
