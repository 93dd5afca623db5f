"""The Python libraries that Cumo is measured against, and the protocol of support/python.rb."""

import importlib
import json
import sys


class Unavailable(Exception):
    """The peer cannot run on the device that Cumo uses."""


def load(module):
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Unavailable(f"{sys.executable} cannot import it ({error})") from error


class CuPy:
    def __init__(self, device):
        if device != "cuda":
            raise Unavailable("Cumo is on the CPU")
        self.module = load("cupy")
        if not self.module.is_available():
            raise Unavailable("it finds no GPU")

    def from_numpy(self, array):
        return self.module.asarray(array)

    def to_numpy(self, array):
        return array.get()

    def int32_ones(self, size):
        return self.module.ones(size, dtype=self.module.int32)

    def copy(self, array):
        return array.copy()

    def synchronize(self):
        self.module.cuda.runtime.deviceSynchronize()


class PyTorch:
    def __init__(self, device):
        self.module = load("torch")
        self.device = self.module.device(device)
        if device == "cuda" and not self.module.cuda.is_available():
            raise Unavailable("it finds no GPU")
        self.module.set_float32_matmul_precision("highest")  # no TF32

    def from_numpy(self, array):
        return self.module.from_numpy(array).to(self.device)

    def to_numpy(self, array):
        return array.cpu().numpy()

    def int32_ones(self, size):
        return self.module.ones(size, dtype=self.module.int32, device=self.device)

    def copy(self, array):
        return array.clone()

    def synchronize(self):
        if self.device.type == "cuda":
            self.module.cuda.synchronize()


PEERS = {"CuPy": CuPy, "PyTorch": PyTorch}


def serve(measure):
    """Answers the request on standard input with the results of `measure(peer, numpy, request)`."""
    request = json.load(sys.stdin)
    try:
        peer = PEERS[request["peer"]](request["device"])
        reply = {"version": str(peer.module.__version__), "results": measure(peer, load("numpy"), request)}
    except Unavailable as reason:
        reply = {"unavailable": str(reason)}
    print(json.dumps(reply))
