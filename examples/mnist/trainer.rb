# frozen_string_literal: true

require "cumo"
require_relative "adam"
require_relative "network"

module MNIST
  # Trains a network on shuffled batches, one epoch at a time.
  class Trainer
    BATCH_SIZE = 100
    # Reading the loss waits for the device, so most steps leave it there.
    STEPS_PER_REPORT = 20

    Epoch = Struct.new(:loss, :seconds, :images_per_second)

    def initialize(network, split)
      @network = network
      @optimizers = network.parameters.map { |parameter| Adam.new(parameter.shape) }
      @count = split.count
      @images = split.images
      @targets = Cumo::SFloat.cast(split.labels[true, :new].eq(Cumo::Int32.new(CLASSES).seq))
    end

    def steps_per_epoch = @count.fdiv(BATCH_SIZE).ceil

    # Returns an Epoch. Along the way, yields the fraction that is done and the mean loss so far.
    def run_epoch(&)
      started = now
      loss = train_on(*shuffled, &)
      Cumo.synchronize
      seconds = now - started
      Epoch.new(loss, seconds, @count / seconds)
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    # One copy an epoch, always into the same arrays, makes every batch a contiguous view.
    def shuffled
      order = Cumo::DFloat.new(@count).rand.sort_index
      @shuffled ||= [@images.new_narray, @targets.new_narray]
      @shuffled.zip([@images, @targets]).map { |copy, rows| copy.store(rows[order, true]) }
    end

    def train_on(images, targets)
      total_loss = Cumo::SFloat.zeros(1, 1)
      batches.each.with_index(1) do |rows, number|
        # Evaluated at each step, or the additions would pile up into ever different kernels.
        total_loss = (total_loss + step(images[rows, true], targets[rows, true])).evaluate
        yield rows.end.fdiv(@count), total_loss[0] / rows.end if (number % STEPS_PER_REPORT).zero?
      end
      total_loss[0] / @count
    end

    def batches = (0...@count).step(BATCH_SIZE).map { |first| first...[first + BATCH_SIZE, @count].min }

    def step(images, targets)
      loss, gradients = @network.loss_and_gradients(images, targets)
      @network.parameters = @optimizers.zip(@network.parameters, gradients).map do |optimizer, parameter, gradient|
        optimizer.update(parameter, gradient)
      end
      loss
    end
  end
end
