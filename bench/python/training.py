"""The network and the training loop of examples/mnist, in PyTorch and in JAX, on the data of ruby/training.rb."""

import functools

from peers import Jax

BATCH_SIZE = 100
STEPS_PER_REPORT = 20
WIDTHS = [784, 1000, 1000, 10]
WEIGHT_SCALE = 0.05


class Training:
    def __init__(self, inputs):
        self.inputs = inputs
        self.peer = inputs.peer

    def mnist(self, steps):
        images = self.inputs.array(0, steps * BATCH_SIZE, WIDTHS[0])
        labels = images[:, : WIDTHS[-1]].argmax(1)
        # The batches are cut beforehand, since slicing costs JAX about as much as a step.
        batches = list(zip(images.reshape(steps, BATCH_SIZE, -1), labels.reshape(steps, BATCH_SIZE)))
        layers = [(self._weights(*shape), self._weights(shape[1])) for shape in zip(WIDTHS, WIDTHS[1:])]
        trainer = (JaxTrainer if isinstance(self.peer, Jax) else TorchTrainer)(self.peer, layers)

        def epoch():
            """Gives the mean loss, which is read as often as the example reads it."""
            trainer.clear_loss()
            for number, batch in enumerate(batches, start=1):
                trainer.step(*batch)
                if number % STEPS_PER_REPORT == 0:
                    trainer.total_loss.item()
            return trainer.total_loss.item() / steps

        return epoch

    def _weights(self, *shape):
        return self.inputs.array(1, *shape) * WEIGHT_SCALE


class TorchTrainer:
    """Eager, or with the loss and the optimiser's step compiled, or with the whole of that in a CUDA graph."""

    def __init__(self, peer, layers):
        self.network, self.optimizer, self.loss, self.update = torch_model(peer)
        for linear, (weights, biases) in zip(self.network[::2], layers):
            linear.load_state_dict({"weight": weights.T, "bias": biases})
        for state in self.optimizer.state.values():
            for tensor in state.values():
                tensor.zero_()
        self.total_loss = peer.xp.zeros((), **peer.placement)
        self.step = self._captured_step(peer) if peer.captures else self._step

    def clear_loss(self):
        self.total_loss.zero_()

    def _step(self, images, labels):
        self.optimizer.zero_grad()
        loss = self.loss(images, labels)
        loss.backward()
        self.update()
        self.total_loss += loss.detach()

    def _captured_step(self, peer):
        """A graph reads fixed addresses, so each batch is copied there."""
        fixed_images = peer.xp.zeros(BATCH_SIZE, WIDTHS[0], **peer.placement)
        fixed_labels = peer.xp.zeros(BATCH_SIZE, dtype=peer.xp.int64, **peer.placement)
        replay = peer.in_graph(functools.partial(self._step, fixed_images, fixed_labels))

        def step(images, labels):
            fixed_images.copy_(images)
            fixed_labels.copy_(labels)
            replay()

        return step


@functools.cache
def torch_model(peer):
    """A worker keeps one network and optimiser, since new ones would be compiled again."""
    torch, modules = peer.xp, []
    for shape in zip(WIDTHS, WIDTHS[1:]):
        modules += [torch.nn.Linear(*shape, **peer.placement), torch.nn.ReLU()]
    network = torch.nn.Sequential(*modules[:-1])
    optimizer = torch.optim.Adam(network.parameters())

    def loss(images, labels):
        return torch.nn.functional.cross_entropy(network(images), labels)

    def update():
        optimizer.step()

    return network, optimizer, peer.compile(loss), peer.compile(update, whole=False)


class JaxTrainer:
    """The whole step is one compiled function, which is given its state's memory to write into."""

    def __init__(self, peer, layers):
        self.xp = peer.xp
        means, squares = (peer.library.tree.map(peer.xp.zeros_like, layers) for _ in range(2))
        self.state = layers, means, squares, peer.xp.zeros((), "float32")
        self.total_loss = None
        self.compiled = peer.jit(jax_step, donate_argnums=0)

    def clear_loss(self):
        self.total_loss = self.xp.zeros((), "float32")

    def step(self, images, labels):
        self.state, self.total_loss = self.compiled(self.state, self.total_loss, images, labels)


def jax_loss(layers, peer, images, labels):
    nn, x = peer.library.nn, images
    for weights, biases in layers[:-1]:
        x = nn.relu(x @ weights + biases)
    weights, biases = layers[-1]
    return -(nn.one_hot(labels, WIDTHS[-1]) * nn.log_softmax(x @ weights + biases)).sum(1).mean()


def jax_step(peer, state, total_loss, images, labels):
    """Adam has the defaults of torch.optim.Adam."""
    layers, means, squares, steps = state
    each = peer.library.tree.map
    loss, slopes = peer.library.value_and_grad(jax_loss)(layers, peer, images, labels)
    steps += 1
    means = each(lambda mean, slope: 0.9 * mean + 0.1 * slope, means, slopes)
    squares = each(lambda square, slope: 0.999 * square + 0.001 * slope * slope, squares, slopes)

    def descend(parameter, mean, square):
        return parameter - 1e-3 * mean / (1 - 0.9**steps) / (peer.xp.sqrt(square / (1 - 0.999**steps)) + 1e-8)

    return (each(descend, layers, means, squares), means, squares, steps), total_loss + loss
