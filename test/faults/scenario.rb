# frozen_string_literal: true

require "cumo"
require "cumo/linalg"
require "cumo/sparse"
require_relative "replays"

module Faults
  # The work in which faults are injected. Every step is given a fresh matrix, and returns what it made.
  module Scenario
    SIDE = 12
    VALUES = Array.new(SIDE) { |i| Array.new(SIDE) { |j| (((i * 7) + (j * 3)) % 5) + (i == j ? 60.0 : 0) } }.freeze

    def self.operand = Cumo::DFloat.cast(VALUES).evaluate
    def self.kernel = @kernel ||= Cumo.kernel { |x| where(x > 2, x, -x) }
    def self.cuda_kernel = Cumo::CUDA::ElementwiseKernel.new("T x, T shift", "T y", "y = x + shift")
    def self.path(name) = File.join(ENV.fetch("FAULTS_FOLDER"), name)
    def self.saved = @saved ||= path("rows.npy").tap { |file| Cumo.save(file, Cumo::DFloat.cast(VALUES)) }

    def self.sparse
      @sparse ||= Cumo::Sparse::CSR.new([*0..SIDE], [*0...SIDE].rotate, [2.0] * SIDE, shape: [SIDE, SIDE])
    end

    # The stand-in's kernels all give zeros, for which every matrix would be refused before a library saw it.
    def self.trust_matrices
      Cumo::Bit.prepend(Module.new { def all?(*, **) = super || true })
      Cumo::Sparse.const_get(:Input).define_singleton_method(:offsets) { |list, *| Cumo::Int32.cast(list) }
      Cumo::Sparse.const_get(:Assembly).define_singleton_method(:canonical) { |*entries| entries }
    end

    # No garbage is collected meanwhile, so nothing large may be left.
    def self.copy_far
      array = Cumo::UInt8.from_binary(@long ||= "ab" * 2_200_000)
      bytes = array.to_binary
      bytes == @long
    ensure
      array&.free
      bytes&.clear
    end

    # Writes that have returned are seen, even if the plan that was to run them fails.
    def self.write_and_retry(matrix)
      readers = [matrix[1, true] * 2, matrix[9, true] + 1]
      matrix[1, true] += 9
      matrix[4.., true] = matrix[3..-2, true]
      begin
        matrix.evaluate
      rescue Cumo::CUDA::OutOfMemoryError, NoMemoryError
        nil
      end
      [matrix, *readers]
    end

    ENGINE = {
      "start" => -> { Cumo::Int32.new(100).seq.evaluate },
      "upload" => ->(_) { Cumo::Int32.from_binary([*1..100].pack("l*")) },
      "download" => :to_a.to_proc,
      "expression" => ->(a) { ((a * 2) + a.transpose).evaluate },
      "reduction" => ->(a) { [a.sum, (a * 2).max(axis: 0).evaluate] },
      "index" => ->(a) { a[[3, 0, 2], true].dup.evaluate },
      "mask" => ->(a) { a[a > 3].dup.evaluate },
      "sort" => ->(a) { a.sort(axis: 1).evaluate },
      "scan" => ->(a) { a.cumsum(axis: 0).evaluate },
      "join" => ->(a) { Cumo::DFloat.vstack([a, a]).evaluate },
      "writes that wait" => ->(a) { write_and_retry(a.dup.evaluate) },
      "random" => ->(_) { Cumo::Random::Generator.new(seed: 1).uniform(shape: 100).evaluate },
      "kernel" => ->(a) { kernel.call(a).evaluate },
      "DLPack" => ->(a) { (Cumo.from_dlpack(a.to_dlpack) + 1).evaluate },
      "file" => ->(_) { Cumo.load(saved) },
      "loader" => ->(_) { Cumo::Data::Loader.new(saved, batch_size: 8, resident: false).to_a },
      "compiled block" => ->(a) { Replays.layer(a) },
      "profile" => ->(a) { [].tap { |made| Cumo.profile { made << (a + 1).evaluate } } }
    }.freeze

    # Each is one write, so it must happen wholly or not at all. An expression that reads the matrix is pending.
    WRITES = {
      "write of all" => ->(a) { a.inplace + 1 },
      "write of a row" => ->(a) { a[1, true] = 9 },
      "write that overlaps" => ->(a) { a.store(a.transpose) },
      "write of an element" => ->(a) { a[2, 3] = -1 },
      "compiled write" => ->(a) { Cumo.compile { |x| x.inplace + x.sum(axis: 0) }.call(a) }
    }.freeze

    LIBRARIES = {
      "dot" => ->(a) { a.dot(a).evaluate },
      "dot of halves" => ->(a) { Cumo::HFloat.cast(a).then { |halves| halves.dot(halves).evaluate } },
      "solve" => ->(a) { Cumo::Linalg.solve(a, a[0, true]) },
      "compiled libraries" => ->(a) { Replays.twice(a) { |x| Cumo::Linalg.solve(x.dot(x), x) + 1 } },
      "convolution" => ->(a) { a.reshape(1, 1, SIDE, SIDE).conv(Cumo::DFloat.ones(2, 1, 3, 3)).evaluate },
      "sparse times dense" => ->(a) { sparse.dot(a).evaluate },
      "sparse times vector" => ->(a) { sparse.dot(a[0, true]).evaluate }
    }.freeze

    # These repeat the calls to the driver above by longer ways, which on a GPU would only take time.
    LONG = {
      "logged writes" => ->(a) { a.dup.evaluate.tap { |b| 20.times { |i| b[i] = i } }.sum },
      "window" => ->(_) { Cumo::Int32.new(50_000).seq[40_000] },
      "long copies" => ->(_) { copy_far },
      "two devices" => ->(a) { a.to_device(Cumo::CUDA::Runtime.cudaGetDeviceCount - 1) },
      "pooling" => ->(a) { a.reshape(1, 1, SIDE, SIDE).avg_pool(2).evaluate },
      "eigenvalues" => ->(a) { Cumo::Linalg.eigvalsh(a) },
      "sparse times sparse" => ->(_) { sparse.dot(sparse).nnz },
      "sparse sum" => ->(_) { (sparse + sparse).nnz },
      "frame" => ->(a) { Cumo::DataFrame.new(k: a[0, true], x: a[1, true]).group_by(:k).aggregate(t: %i[sum x]).to_h },
      "compiled scatter" => ->(a) { Replays.scatter(a) },
      "saving" => ->(a) { Cumo.save(path("saved.npy"), a) && File.binread(path("saved.npy")) }
    }.freeze

    CUDA = {
      "CUDA kernel" => ->(a) { cuda_kernel.call(a, 7) },
      "compiled CUDA kernel" => ->(a) { Replays.twice(a, 7) { |x, shift| cuda_kernel.call(x + 1, shift) } }
    }.freeze

    GROUPS = { engine: ENGINE, writes: WRITES, libraries: LIBRARIES, long: LONG, cuda: CUDA }.freeze

    def self.steps(*groups) = GROUPS.values_at(*groups).reduce(:merge)
    def self.call(step, operand) = step.arity.zero? ? step.call : step.call(operand)

    def self.plain(value)
      case value
      when Array then value.map { |part| plain(part) }
      when Cumo::NArray then value.to_a
      else value
      end
    end
  end
end
