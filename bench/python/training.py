"""The network and the training loop of examples/mnist, in eager PyTorch."""

import time

from peers import serve


def build_network(torch, parameters):
    modules = []
    for weights, biases in zip(parameters[::2], parameters[1::2]):
        linear = torch.nn.Linear(*weights.shape, device=weights.device)
        linear.load_state_dict({"weight": weights.T, "bias": biases})
        modules += [linear, torch.nn.ReLU()]
    return torch.nn.Sequential(*modules[:-1])


def run_epoch(torch, network, optimizer, images, labels, request):
    """Returns the mean loss, which is read as often as the example reads it."""
    order = torch.randperm(len(labels), device=labels.device)
    batches = zip(images[order].split(request["batch_size"]), labels[order].split(request["batch_size"]))
    total_loss = torch.zeros((), device=labels.device)
    for number, (batch, batch_labels) in enumerate(batches, start=1):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(batch), batch_labels)
        loss.backward()
        optimizer.step()
        total_loss.add_(loss.detach(), alpha=len(batch_labels))
        if number % request["steps_per_report"] == 0:
            total_loss.item()
    return total_loss.item() / len(labels)


def measure(peer, numpy, request):
    def read(name):
        return [
            peer.from_numpy(numpy.fromfile(file["path"], dtype=file["dtype"]).reshape(file["shape"]))
            for file in request[name]
        ]

    torch = peer.module
    torch.manual_seed(0)
    images, labels = read("train")
    labels = labels.long()
    network = build_network(torch, read("parameters"))
    optimizer = torch.optim.Adam(network.parameters())

    seconds = []
    for _ in range(request["epochs"]):
        peer.synchronize()
        started = time.perf_counter()
        loss = run_epoch(torch, network, optimizer, images, labels, request)
        peer.synchronize()
        seconds.append(time.perf_counter() - started)

    test_images, test_labels = read("test")
    with torch.no_grad():
        correct = (network(test_images).argmax(dim=1) == test_labels).sum().item()
    return {"seconds": seconds, "loss": loss, "accuracy": correct / len(test_labels)}


if __name__ == "__main__":
    serve(measure)
