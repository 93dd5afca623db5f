# frozen_string_literal: true

# Trains a 784-1000-1000-10 classifier, or with --conv a convolutional one, on MNIST or Fashion-MNIST.
# Run with --help for the options. Under `mpirun -n 4`, four ranks share each batch.

require "cumo"
require "cumo/distributed"
require_relative "mnist/compiled_trainer"
require_relative "mnist/conv_network"
require_relative "mnist/dataset"
require_relative "mnist/options"
require_relative "mnist/progress_bar"
require_relative "mnist/source"
require_relative "mnist/trainer"

def train(network, trainer, dataset, epochs)
  (1..epochs).each do |number|
    label = "Epoch #{number}/#{epochs}"
    epoch = MNIST::ProgressBar.show(label) do |bar|
      trainer.run_epoch { |fraction, loss| bar.update(fraction, format("loss %.4f", loss)) }
    end
    accuracy = network.accuracy(dataset.test.images, dataset.test.labels)
    puts format("%s: loss %.4f, test accuracy %.2f%%, %d images/s",
                label, epoch.loss, 100 * accuracy, epoch.images_per_second)
  end
end

$stdout.sync = true
begin
  options = MNIST::Options.parse(ARGV)
  Cumo::Distributed.use_device
  $stdout.reopen(File::NULL, "w") unless Cumo::Distributed.rank.zero?
  puts "Back end: #{Cumo.backend == :cuda ? "GPU" : "CPU"} (#{Cumo.backend_description})"
  puts "Ranks: #{Cumo::Distributed.size}" if Cumo::Distributed.size > 1

  source = MNIST::Source.find(options.data)
  dataset = MNIST::Dataset.new(source)
  puts "Data: #{source.description} (#{dataset.train.count} training and #{dataset.test.count} test images)"

  Cumo::NArray.srand(options.seed)
  network = options.conv ? MNIST::ConvNetwork.new : MNIST::Network.new
  trainer = (options.compile ? MNIST::CompiledTrainer : MNIST::Trainer).new(network, dataset.train, seed: options.seed)
  train(network, trainer, dataset, options.epochs)
rescue OptionParser::ParseError => e
  abort "mnist: #{e.message}\nRun with --help for the options."
rescue MNIST::DataError => e
  abort "mnist: #{e.message}"
rescue Interrupt
  exit 130
end
