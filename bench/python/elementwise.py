"""The workloads of elementwise/workloads.rb, for CuPy and PyTorch."""

from peers import serve
from timer import Timer


def workloads(peer, size, a, b, c):
    return {
        "expression": lambda: (a * b + c) * 2 - a / 3,
        "add": lambda: a + b,
        "sum": lambda: a.sum().item(),
        "ones": lambda: peer.int32_ones(size) * 2,
        "copy": lambda: peer.copy(a),
    }


def fingerprint(peer, result, samples):
    if isinstance(result, float):
        return {"total": result, "samples": []}
    values = peer.to_numpy(result)
    return {"total": float(values.sum(dtype="float64")), "samples": values[samples].tolist()}


def measure(peer, numpy, request):
    timer = Timer(peer.synchronize, **request["timer"])
    blocks = numpy.fromfile(request["inputs"], dtype="float32").reshape(3, -1)
    results = []
    for step in request["plan"]:
        size = step["size"]
        work = workloads(peer, size, *(peer.from_numpy(numpy.resize(block, size)) for block in blocks))
        for name in step["workloads"]:
            checked = fingerprint(peer, work[name](), step["samples"])
            results.append({"name": name, "size": size, **checked, "seconds": timer.measure(work[name])})
    return results


if __name__ == "__main__":
    serve(measure)
