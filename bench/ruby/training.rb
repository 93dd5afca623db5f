# frozen_string_literal: true

module Bench
  # The examples' training loops, on random images whose label is the brightest of their first pixels.
  # Each public method gives the block to time, whose value is a loss. python/training.py has the twin of `mnist`.
  class Training
    # A gem that the row needs is not installed.
    class Missing < StandardError; end

    BATCH_SIZE = 100
    PIXELS = 784
    CLASSES = 10
    WEIGHT_SCALE = 0.05

    def initialize(inputs)
      @inputs = inputs
    end

    def mnist(steps, compiled: false)
      require_relative "../../examples/mnist/#{compiled ? "compiled_trainer" : "trainer"}"
      network = MNIST::Network.new
      network.parameters = network.parameters.map { |parameter| weights(parameter.shape) }
      # The peers take the batches in the same order, so that the losses can be compared.
      kind = compiled ? MNIST::CompiledTrainer : MNIST::Trainer
      trainer = kind.new(network, MNIST::Split.new(*dataset(steps)), shuffle: false)
      proc { trainer.run_epoch { |_fraction, loss| loss }.loss }
    end

    def chainer
      load_chainer
      images, labels = dataset(60)
      model = ChainerMNIST.classifier
      reporter = Chainer::Reporter.new.tap { _1.add_observer("main", model) }
      # The layers learn their shapes from their first input.
      reporter.scope({}) { model.call(images[0..1, true], labels[0..1]) }
      model.params { |parameter| parameter.data = weights(parameter.data.shape) }
      updater = updater(model, Chainer::Datasets::TupleDataset.new(images, labels))
      iterate(updater, reporter) # So that the loss which is checked depends on a backward pass.
      proc { iterate(updater, reporter) }
    end

    private

    def dataset(batches)
      images = @inputs.array(0, batches * BATCH_SIZE, PIXELS)
      [images, @inputs.ready(@inputs.xm::Int32.cast(images[true, 0...CLASSES].argmax(axis: 1)))]
    end

    def weights(shape) = @inputs.ready(@inputs.array(1, *shape) * WEIGHT_SCALE)

    def load_chainer
      require_relative "../../examples/support/renamed_gem"
      raise Missing, "needs red-chainer" if Gem::Specification.find_all_by_name("red-chainer").empty?

      RenamedGem.use("red-chainer") if @inputs.xm.name == "Cumo"
      require_relative "../../examples/red_chainer/training"
    end

    # What red-chainer's Trainer does in an iteration, when it logs the loss.
    def iterate(updater, reporter)
      report = {}
      reporter.scope(report) { updater.update }
      Float(report.fetch("main/loss").data.to_a.first)
    end

    def updater(model, dataset)
      optimizer = Chainer::Optimizers::Adam.new
      optimizer.setup(model)
      batches = Chainer::Iterators::SerialIterator.new(dataset, BATCH_SIZE, shuffle: false)
      Chainer::Training::StandardUpdater.new(batches, optimizer, device: Chainer::Device.default)
    end
  end
end
