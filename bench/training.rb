# frozen_string_literal: true

require "tmpdir"
require_relative "../examples/mnist/source"
require_relative "../examples/mnist/trainer"
require_relative "support/python"
require_relative "support/table"
require_relative "support/timer"

module Bench
  # The MNIST example's own training loop against the same network, from the same weights, in eager PyTorch.
  class Training
    TIMED_EPOCHS = 3
    EPOCHS = 1 + TIMED_EPOCHS
    FIRST_STEPS = 10
    # The libraries shuffle with different random numbers, so their accuracies are only close.
    ACCURACY_TOLERANCE = 0.03

    # Notes how many kernels the first steps compiled.
    class CountingTrainer < MNIST::Trainer
      def later_compiles = @early_compiles && (Cumo.stats[:compiles] - @early_compiles)

      private

      def step(images, targets)
        @steps = (@steps || 0) + 1
        @early_compiles = Cumo.stats[:compiles] if @steps == FIRST_STEPS + 1
        super
      end
    end

    def initialize(options)
      @source = MNIST::Source.find(options[:data])
      @dataset = MNIST::Dataset.new(@source)
      Cumo::NArray.srand(0)
      @network = MNIST::Network.new
      @initial_parameters = @network.parameters
      @trainer = CountingTrainer.new(@network, @dataset.train)
    end

    # Prints the results, and returns a line for each one that a peer disagrees with.
    def run
      puts "\n## Training on #{@source.description}\n\n"
      results = { "Cumo" => cumo, "PyTorch" => pytorch }.compact
      Table.print(results.map { |library, result| row(library, result) })
      puts "A step's time is from the median of #{TIMED_EPOCHS} whole epochs, after one to warm up."
      print_counters(results["Cumo"])
      results.key?("PyTorch") ? compare(*results.values) : []
    end

    private

    def cumo
      epochs = Array.new(EPOCHS) { cumo_epoch }
      { seconds: epochs.map { _1[:seconds] }, pool_bytes: epochs.map { _1[:pool_bytes] },
        **epochs.last.slice(:loss, :launches, :syncs), compiles: @trainer.later_compiles,
        accuracy: @network.accuracy(@dataset.test.images, @dataset.test.labels) }
    end

    def cumo_epoch
      before = Cumo.stats
      epoch = @trainer.run_epoch { |_fraction, loss| loss }
      counters = Cumo.stats.to_h { |name, count| [name, (count - before[name]).fdiv(@trainer.steps_per_epoch)] }
      { **counters, **epoch.to_h, pool_bytes: Cumo::CUDA::MemoryPool.total_bytes }
    end

    def pytorch
      Dir.mktmpdir("cumo-bench") do |folder|
        arrays = { train: @dataset.train.to_a, test: @dataset.test.to_a, parameters: @initial_parameters }
        files = arrays.to_h { |name, list| [name, save(list, File.join(folder, name.to_s))] }
        Python.run("training.py", "PyTorch", **files, epochs: EPOCHS, batch_size: MNIST::Trainer::BATCH_SIZE,
                                                      steps_per_report: MNIST::Trainer::STEPS_PER_REPORT)
      end
    end

    def save(arrays, prefix)
      arrays.map.with_index do |array, index|
        path = "#{prefix}-#{index}"
        File.binwrite(path, array.to_binary)
        { path:, shape: array.shape, dtype: array.is_a?(Cumo::Int32) ? "int32" : "float32" }
      end
    end

    def step_seconds(result) = Timer.median(result[:seconds].last(TIMED_EPOCHS)) / @trainer.steps_per_epoch

    def row(library, result)
      { "Library" => library, "ms a step" => Table.milliseconds(step_seconds(result)),
        "Seconds for each epoch" => result[:seconds].map { |seconds| format("%.3f", seconds) }.join(", "),
        "Last loss" => format("%.4f", result[:loss]), "Test accuracy" => format("%.2f%%", 100 * result[:accuracy]) }
    end

    def print_counters(result)
      puts "Cumo's compiles after the first #{FIRST_STEPS} steps: #{result[:compiles] || "too few steps"}"
      puts format("Cumo's launches and waits a step: %.2f and %.2f", result[:launches], result[:syncs])
      puts "Cumo's pool after each epoch: #{result[:pool_bytes].map { |bytes| "#{bytes / (2**20)} MiB" }.join(", ")}"
    end

    def compare(ours, theirs)
      puts "Speed-up over PyTorch: #{Table.ratio(step_seconds(theirs) / step_seconds(ours))}"
      return [] if (ours[:accuracy] - theirs[:accuracy]).abs <= ACCURACY_TOLERANCE

      ["test accuracy: Cumo reaches #{ours[:accuracy]}, PyTorch reaches #{theirs[:accuracy]}"]
    end
  end
end
