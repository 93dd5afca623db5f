"""The network and the training loop of examples/mnist, in eager PyTorch, on the data of ruby/training.rb."""

BATCH_SIZE = 100
STEPS_PER_REPORT = 20
WIDTHS = [784, 1000, 1000, 10]
WEIGHT_SCALE = 0.05


class Training:
    def __init__(self, inputs):
        self.inputs = inputs
        self.torch = inputs.peer.xp

    def mnist(self, steps):
        torch = self.torch
        images = self.inputs.array(0, steps * BATCH_SIZE, WIDTHS[0])
        labels = images[:, : WIDTHS[-1]].argmax(1)
        network = self._network()
        optimizer = torch.optim.Adam(network.parameters())

        def epoch():
            """Gives the mean loss, which is read as often as the example reads it."""
            total_loss = torch.zeros((), device=labels.device)
            for number, (batch, targets) in enumerate(zip(images.split(BATCH_SIZE), labels.split(BATCH_SIZE)), start=1):
                optimizer.zero_grad()
                loss = torch.nn.functional.cross_entropy(network(batch), targets)
                loss.backward()
                optimizer.step()
                total_loss += loss.detach()
                if number % STEPS_PER_REPORT == 0:
                    total_loss.item()
            return total_loss.item() / steps

        return epoch

    def _network(self):
        nn, modules = self.torch.nn, []
        for fan_in, fan_out in zip(WIDTHS, WIDTHS[1:]):
            weights = self.inputs.array(1, fan_in, fan_out) * WEIGHT_SCALE
            linear = nn.Linear(fan_in, fan_out, device=weights.device)
            linear.load_state_dict({"weight": weights.T, "bias": self.inputs.array(1, fan_out) * WEIGHT_SCALE})
            modules += [linear, nn.ReLU()]
        return nn.Sequential(*modules[:-1])
