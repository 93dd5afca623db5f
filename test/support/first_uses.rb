# frozen_string_literal: true

# For each library that loads on first use, code that reaches all its parts and gives true. `path` is a file's stem.
module FirstUses
  BY_FEATURE = {
    "cumo/files" => <<~'RUBY',
      a = Cumo::DFloat[[1, 2], [3, 4]]
      Cumo.save("#{path}.npy", a)
      Cumo.save("#{path}.npz", a:, compress: true)
      Cumo.save("#{path}.safetensors", a:, metadata: { "step" => "1" })
      Cumo.savetxt("#{path}.csv", a, header: %w[x y])
      [Cumo.load("#{path}.npy"), *Cumo.load("#{path}.npz").values, *Cumo.load("#{path}.safetensors").values,
       Cumo.loadtxt("#{path}.csv")] == [a] * 4 && Cumo.load_metadata("#{path}.safetensors").size == 1
    RUBY
    "cumo/neural" => <<~RUBY,
      a = Cumo::DFloat.ones(2, 1, 4)
      one = Cumo::DFloat[1]
      [a.max_pool(2), a.avg_pool(2), a.conv(a), a.batch_norm(one, one, axis: [0, 2]),
       a.fixed_batch_norm(one, one, one, one, axis: [0, 2])].map(&:sum) == [4, 4, 4 * 4, 8, 8]
    RUBY
    "cumo/kernels" => <<~RUBY,
      a = Cumo::DFloat[1, 2]
      double = Cumo.tile_kernel { |x, n:| store(x, arange(n), load(x, arange(n)) * 2) }
      double.autotune([{ n: 2 }]).call(a, grid: 1)
      added = Cumo.kernel { |x| repeat(1) { x += 1 } || x }.call(a)
      Cumo.reduction_kernel(combine: :+, identity: 0) { |x| x }.call(added) == 8
    RUBY
    "cumo/compile" => <<~RUBY,
      Cumo.compile { |x, n| (x[n] * (n + 1)) + x.new_narray.rand.floor.sum }.call(Cumo::DFloat[1, 2], 1) == 4
    RUBY
    "cumo/profiling" => <<~RUBY,
      profile = Cumo.profile { Cumo::DFloat[1, 2].sum }
      profile.to_s && profile.save_trace(path) && profile.result == 3
    RUBY
    "cumo/linalg" => "Cumo::Linalg.det(Cumo::DFloat.eye(2)) == 1",
    "cumo/random" => "Cumo::Random::Generator.new(seed: 1).random < 1",
    "cumo/sparse" => "Cumo::Sparse::CSR.eye(2).dot(Cumo::DFloat[1, 2]).sum == 3",
    "cumo/data_frame" => "Cumo::DataFrame.new(a: [1, 2])[:a].sum == 3",
    "cumo/data" => "Cumo::Data::Loader.new(Cumo::DFloat[1, 2], batch_size: 1).to_a.size == 2",
    "cumo/optimize" => <<~RUBY
      Cumo::Optimize.minimize(fnc: ->(x) { (x**2).sum }, x_init: Cumo::DFloat[1], jcb: ->(x) { x * 2 }).any?
    RUBY
  }.freeze
end
