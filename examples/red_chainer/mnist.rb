# frozen_string_literal: true

# Trains a classifier on Fashion-MNIST with red-chainer, on Cumo, in either of two ways:
#
#   ruby examples/red_chainer/mnist.rb           # red-chainer after the rename of Numo to Cumo
#   ruby examples/red_chainer/mnist.rb --gpu 0   # red-chainer unchanged, through its own GPU support

require "optparse"
require_relative "../support/renamed_gem"

options = { data: "/usr/share/datasets/fashion-mnist", iterations: 600, seed: 0 }
parser = OptionParser.new("Usage: mnist.rb [options]")
parser.on("--gpu ID", /\A\d+\z/, "Use red-chainer unchanged, on this device (default: rename it)", &:to_i)
parser.on("--data DIR", "A folder with the four IDX files (default: #{options[:data]})")
parser.on("--iterations N", /\A[1-9]\d*\z/, "Batches of 100 images (default: 600, one epoch)", &:to_i)
parser.on("--seed N", /\A\d{1,9}\z/, "Seed for the initial weights and the shuffling (default: 0)", &:to_i)

$stdout.sync = true
begin
  extra = parser.parse(ARGV, into: options)
  raise OptionParser::NeedlessArgument, extra.first unless extra.empty?

  RenamedGem.use("red-chainer") unless options[:gpu]
  require_relative "training"
rescue OptionParser::ParseError, LoadError => e
  abort "mnist: #{e.message}"
end

begin
  # After the rename, what red-chainer takes for its CPU device holds Cumo's arrays too.
  Chainer::Device.change_default(options.fetch(:gpu, -1))
  puts "red-chainer #{Chainer::VERSION}, #{options[:gpu] ? "unchanged" : "renamed"}, on #{Cumo.backend_description}"

  train, test = %w[train t10k].map { |split| ChainerMNIST.read(options[:data], split) }
  srand(options[:seed])
  Cumo::NArray.srand(options[:seed])
  model = ChainerMNIST.classifier
  waits, seconds = ChainerMNIST.train(model, train, options[:iterations])
  puts format("Training: %d iterations in %.1f s", options[:iterations], seconds)
  puts format("Waits for the device per iteration: %.2f", waits.fdiv(options[:iterations]))
  puts format("Test accuracy: %.2f%%", 100 * ChainerMNIST.accuracy(model, test))
rescue MNIST::DataError, Cumo::CUDA::RuntimeError => e
  abort "mnist: #{e.message}"
end
