"""Measures rows on one Python library, as ruby/worker.rb does. The arguments are the library's key and the device."""

import gc
import importlib
import json
import os
import sys
import time
import traceback

from calls import Calls
from inputs import Inputs
from peers import PEERS, Unavailable
from programs import TOPICS
from timer import Timer
from training import Training

SAMPLES = 64
ONE_CALL_SECONDS = 0.2
FIRST_CALLS = 5


class Measurer:
    def __init__(self, peer):
        self.peer = peer
        self.inputs = Inputs(peer, None)

    def answer(self, request):
        self.peer.captures = request["peer"] == "graph"
        if request["program"]:
            reply = self._program(request)
            # Many workers warm up on one card.
            if request.get("warm_up"):
                gc.collect()
                self.peer.reset_peak()
            return reply
        work = self._find(request)
        self.peer.synchronize()
        started = time.perf_counter()
        result = work()
        self.peer.synchronize()
        seconds = time.perf_counter() - started
        fingerprint = self._fingerprint(result)
        del result
        if not (request.get("warm_up") or (request["one_call"] and seconds > ONE_CALL_SECONDS)):
            seconds = Timer(self.peer.synchronize, **request["timer"]).measure(work)
        return {"fingerprint": fingerprint, "seconds": seconds}

    def _program(self, request):
        """The method of ruby/program_measurer.rb."""
        self.inputs = Inputs(self.peer, None)
        held = self.peer.reset_peak()
        work = self._find(request)
        if self.peer.captures:
            work = self.peer.in_graph(work)
        self.peer.reset_peak()
        self.peer.synchronize()
        started = time.perf_counter()
        for _ in range(FIRST_CALLS - 1):
            work()
        with self.peer.watching_memory():
            result = work()
        self.peer.synchronize()
        first_seconds = time.perf_counter() - started
        peak = self.peer.peak_bytes()
        fingerprint = [self._whole(array) for array in (result if isinstance(result, (list, tuple)) else [result])]
        del result
        if request.get("warm_up"):
            return {"first_seconds": first_seconds}
        seconds = Timer(self.peer.synchronize, **request["timer"]).measure(work)
        return {"fingerprint": fingerprint, "seconds": seconds, "peak_bytes": peak and peak - held}

    def _whole(self, array):
        fingerprint = self._fingerprint(array)
        fingerprint["samples"].append(abs(self.peer.to_float32(array)).mean().item())
        return fingerprint

    def _find(self, request):
        if self.inputs.size != request["size"]:
            self.inputs = Inputs(self.peer, request["size"])
        topic, _, name = request["work"].rpartition(".")
        argument = request["argument"]
        if topic:
            owner = getattr(importlib.import_module(f"topics.{topic}"), topic.capitalize())
        else:
            owner = next(kind for kind in (Calls, *TOPICS, Training) if hasattr(kind, name))
        method = getattr(owner(self.inputs), name)
        return method() if argument is None else method(argument)

    def _fingerprint(self, result):
        if isinstance(result, float):
            return {"shape": [], "samples": [result]}
        if isinstance(result, bytes):
            result = self.peer.numpy.frombuffer(result, dtype="float32")
        flat = result.reshape(-1)
        positions = (index * (len(flat) - 1) // (SAMPLES - 1) for index in range(SAMPLES))
        return {"shape": list(result.shape), "samples": [float(flat[position].item()) for position in positions]}


def serve(key, device):
    # Whatever a library prints goes to the log.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def reply(message):
        print(json.dumps(message), file=replies, flush=True)

    try:
        peer = PEERS[key](device)
    except (ImportError, Unavailable) as reason:
        reply({"unavailable": str(reason)})
        return
    reply({"version": str(getattr(peer, "library", peer.xp).__version__)})

    measurer = Measurer(peer)
    for line in sys.stdin:
        try:
            reply(measurer.answer(json.loads(line)))
        except ModuleNotFoundError as error:
            reply({"skipped": f"needs {error.name}"})
        except Exception as error:  # One row must not lose the rest.
            place = traceback.extract_tb(error.__traceback__)[-1]
            reply({"error": f"{type(error).__name__}: {str(error)[:500]} ({place.filename}:{place.lineno})"})


if __name__ == "__main__":
    serve(sys.argv[1], os.environ.get("BENCH_DEVICE", sys.argv[2]))
