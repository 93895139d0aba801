"""The one way in for recordings. Until the first arrives, or an agent is up, a process has no thread of the SDK's."""

import os

from .delivery.heartbeat import Ending
from .exit import hold_signals, release_signals, watch_exit
from .guard import guarded, warn_once
from .hosting import is_up, note_listening
from .instance import Instance
from .recording import Recording, now
from .settings import settings

_MAX_HELD = 256

# At most one. `setdefault` lets two threads race for it without a lock.
_running: dict[None, Instance] = {}
# The one that is sending what is left, which an exit has to wait for too.
_closing: Instance | None = None
_stopped = False


def is_recording() -> bool:
    """When false, the hooks pass everything straight through."""
    return not _stopped and settings().endpoint is not None


@guarded
def resume() -> None:
    global _stopped
    _stopped = False
    # Only the main thread may catch signals, and the first call may well come from another.
    if is_recording():
        _prepare_for_exit()
    announce_if_up()


def _instance() -> Instance | None:
    global _stopped
    if running := _running.get(None):
        return running
    endpoint = settings().endpoint
    if _stopped or not endpoint:
        return None
    created = Instance(endpoint)
    if (running := _running.setdefault(None, created)) is not created:
        return running
    try:
        created.start()
    except RuntimeError as error:
        _stopped = True
        _running.clear()
        warn_once("delivery", f"nothing is recorded, because a thread cannot be started: {error}")
        return None
    _prepare_for_exit()
    return created


def _prepare_for_exit() -> None:
    watch_exit(close, _on_hold)
    hold_signals()


def _on_hold(signals: list[int]) -> None:
    if running := _running.get(None):
        running.hold(signals)


@guarded
def announce_if_up() -> None:
    """Starts the heartbeats of an agent that is ready for calls, or brings them up to date."""
    if is_up() and (instance := _instance()):
        instance.announce()


def announce_listening() -> None:
    note_listening()
    announce_if_up()


def track(recording: Recording) -> None:
    """From now on the span is reported, and so is the root around it."""
    if recording.tracked:
        return
    recording.tracked = True
    if recording.around:
        track(recording.around)
    if instance := _instance():
        instance.add(recording)
        if recording.ended:
            instance.finish(recording)
    held, recording.held = recording.held, None
    for copy in held or ():
        track(copy)


def track_with_root(copy: Recording) -> None:
    """A request that only asks a model is none of a2ascope's business, so its copies wait for its first call."""
    root = copy.around
    if root and not root.tracked:
        held = root.held = root.held or []
        if len(held) < _MAX_HELD:
            held.append(copy)
    # Asked again, since another thread may have made the first call meanwhile.
    if not root or root.tracked:
        track(copy)


def finish(recording: Recording, time: float | None = None) -> None:
    if recording.ended:
        return
    recording.end_time = max(time or now(), recording.start_time)
    if recording.tracked and (instance := _instance()):
        instance.finish(recording)


def count_dropped() -> None:
    if instance := _instance():
        instance.count_dropped()


def count_undecoded(side: str) -> None:
    if instance := _instance():
        instance.count_undecoded(side)


@guarded
def close(ending: Ending) -> None:
    """Sends what is left, says how the instance ended and stops recording."""
    global _closing, _stopped
    if running := _running.get(None):
        running.settle(True)
        _closing = running
    _stopped = True
    _running.clear()
    if closing := _closing:
        closing.close(ending)
        _closing = None


def _forget_parent() -> None:
    """A forked child has none of its parent's threads, and is an instance of its own if it records anything."""
    global _closing
    _running.clear()
    _closing = None
    release_signals()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent)
