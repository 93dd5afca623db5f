# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/linalg_answers"
require_relative "../support/matrix_checks"
require_relative "../support/missing_library"
require_relative "../../examples/support/renamed_gem"

class LinalgTest < Test::Unit::TestCase
  include MatrixChecks
  include MissingLibrary

  UNARY = %i[inv det slogdet lu lu_fact ldl cholesky cho_fact cho_inv qr svd svdvals orth null_space pinv matrix_rank
             cond eig eigvals eigh eigvalsh expm].freeze
  SOLVING = %i[solve cho_solve solve_triangular lstsq].freeze

  def self.startup = RenamedGem.use(*LinalgAnswers::GEMS)

  def recorded(key) = LinalgAnswers.new(Numo).decode(LinalgAnswers.recorded.fetch(key))

  def assert_recorded(calls)
    calls.each do |call|
      tolerance = call.include?(:single) ? 1e-4 : 1e-9
      assert_same_value(recorded(call.to_json), LinalgAnswers.new(Cumo).call(*call), call.inspect, tolerance)
    end
  end

  def positive(*shape) = converted(Cumo, positive_matrix(:DFloat, *shape))

  def every_answer(a, b) = UNARY.map { Linalg.send(_1, a) } + SOLVING.map { Linalg.send(_1, a, b) }

  def shapes_of(value)
    return value.map { |part| shapes_of(part) } if value.is_a?(Array)

    value.is_a?(Cumo::NArray) ? value.shape : value
  end

  def needs_small_matrices_on_host = omit_if(gpu? && ENV.key?("CUMO_HOST_LIMIT"), "needs small matrices on the host")

  def lapack_error(&) = assert_raise(Linalg::LapackError, &).message

  test "functions give numo-linalg's answers" do
    assert_recorded(LinalgAnswers::CALLS)
  end

  test "small matrices get numo-linalg's signs and order" do
    needs_small_matrices_on_host
    assert_recorded(LinalgAnswers::LAPACK_CALLS)
  end

  test "a small real matrix gets numo-linalg's order of eigenvalues, and its vectors up to their signs" do
    needs_small_matrices_on_host
    call = LinalgAnswers::REAL_EIG_CALL
    expected, actual = [recorded(call.to_json), LinalgAnswers.new(Cumo).call(*call)].map do |values, *sides|
      [values, *sides.map { |vectors| vectors * vectors[0, true] }]
    end
    assert_same_value(expected, actual, "", 1e-9)
  end

  data(:path, LinalgAnswers::ESTIMATORS.keys)
  test "a renamed estimator gets Numo's answers" do |data|
    assert_same_value(recorded(data[:path]), LinalgAnswers.new(Cumo).estimate(data[:path]), data[:path], 1e-8)
  end

  test "a range of vectors has the same signs however many are asked for, and wherever" do
    a = hermitian_matrix(:DFloat, gpu? ? 260 : 12)
    many = linalg(:eigh, a, vals_range: 1..).last
    few = linalg(:eigh, a, vals_range: 1..4).last
    assert_same_value(few, converted(Cumo, many[true, 0..3]), "few", 1e-9)
    return unless gpu?

    code = "Cumo::Linalg.eigh(Cumo::DFloat.cast(#{a[0...60, 0...60].to_a}), vals_range: 50..).last"
    assert_same_value(in_child(code, **PLAIN_CPU), eval(code), "host", 1e-9) # rubocop:disable Security/Eval
  end

  test "Linalg is defined only when it is asked for, by any of numo-linalg's paths" do
    assert_equal([nil, "constant", true], in_child(<<~RUBY))
      before = defined?(Cumo::Linalg)
      %w[autoloader use/openblas use/mkl use/atlas use/lapack].each { |path| require "cumo/linalg/\#{path}" }
      [before, defined?(Cumo::Linalg), Cumo::Linalg::VERSION >= "0.1.4"]
    RUBY
  end

  test "without LAPACK, a GPU does the work, and otherwise the error names the package" do
    found = in_child(<<~RUBY, CUMO_BLAS: "OFF", CUMO_HOST_LIMIT: nil)
      a = Cumo::DFloat[[2, 1], [1, 2]]
      begin
        [Cumo::Linalg.det(a), Cumo::Linalg.eigh(a, vals_range: 0..0).first[0]].map { _1.round(9) }
      rescue RuntimeError => e
        [e.message[/libopenblas0/], a.dot(a)[0]]
      end
    RUBY
    assert_equal(gpu? ? [3, 1] : ["libopenblas0", 5], found)
  end

  test "without cuSOLVER, a call raises and the rest works" do
    message, sum = without_library("libcusolver.so.11", "libcusolver.so.12", code: <<~RUBY)
      a = Cumo::DFloat.eye(300)
      [begin; Cumo::Linalg.inv(a); rescue Cumo::CUDA::RuntimeError; $!.message; end, a.dot(a).sum]
    RUBY
    assert_equal(["libcusolver", 300], [message[/libcusolver/], sum])
  end

  test "the guide's way to keep numo-linalg's answer to a singular system gives Rumale's embedding" do
    needs_small_matrices_on_host
    recipe = File.read(File.join(ROOT, "docs/linalg.md"), encoding: "UTF-8")[/^module LenientSolve.*?(?=^```)/m]
    found = in_child(<<~RUBY)
      require "support/linalg_answers"
      $LOAD_PATH.concat(#{$LOAD_PATH.grep(/rumale/)})
      #{recipe}
      LinalgAnswers.new(Cumo).embed
    RUBY
    assert_same_value(recorded("embed"), found, "", 1e-8)
    assert_match(/singular/, lapack_error { LinalgAnswers.new(Cumo).embed })
  end

  test "operands promote as in numo-linalg, and 16-bit floats as SFloat" do
    { %i[Int32] => "d", %i[Bit] => "d", %i[Int32 SFloat] => "d", %i[SFloat Int64] => "s", %i[DFloat SComplex] => "z",
      %i[SFloat SComplex] => "c", %i[HFloat] => "s", %i[BFloat HFloat] => "s", %i[HFloat DFloat] => "d" }
      .each { |dtypes, letter| assert_equal(letter, Linalg.blas_char(*dtypes.map { Cumo.const_get(_1)[1] }), dtypes) }
    assert_same_value(Cumo::SFloat[[0.5]], Linalg.inv(Cumo::BFloat[[2]]))
    assert_same_value(Cumo::DFloat[0.5], Linalg.solve([[2]], Numo::Int32[1]))
    assert_equal("d", Linalg.blas_char(Class.new(Cumo::DFloat).ones(1)))
    [Cumo::RObject[[1]], 1, nil].each { |operand| assert_raise(TypeError) { Linalg.det(operand) } }
  end

  test "views, pending, frozen and inplace operands are read and not written" do
    b = sample(Cumo, :DFloat, [6, 2])
    expected = every_answer(positive(6), b)
    spaced = Cumo::DFloat.zeros(7, 12)[1.., 11.step(0, -2)].store(positive(6))
    operands = [spaced, positive(6).transpose.dup.transpose, positive(6).reverse(0).dup[[5, 4, 3, 2, 1, 0], true],
                positive(6) * 1, positive(6).freeze, positive(6).inplace]
    operands.each do |a|
      assert_same_value(expected, every_answer(a, b.inplace), "", 1e-9)
      assert_equal([positive(6), sample(Cumo, :DFloat, [6, 2])], [a, b])
    end
  end

  test "results are contiguous arrays of their own" do
    results = every_answer(positive(3), Cumo::DFloat[1, 2, 3]).flatten.grep(Cumo::NArray).reject(&:empty?)
    assert_equal([true], results.map { |result| result.contiguous? && result.free }.uniq)
  end

  test "empty matrices and batches give empty results" do
    none = Cumo::DFloat.zeros(0, 0)
    { inv: [0, 0], det: 1.0, slogdet: [1.0, 0.0], lu: [[0, 0]] * 3, ldl: [[0, 0], [0, 0], [0]], cholesky: [0, 0],
      cho_inv: [0, 0], eigh: [[0], [0, 0]], eig: [[0], nil, [0, 0]], expm: [0, 0], matrix_rank: 0 }
      .each { |name, shapes| assert_equal(shapes, shapes_of(Linalg.send(name, none)), name) }
    { inv: [0, 2, 2], det: [0], cholesky: [0, 2, 2], eigvalsh: [0, 2], svdvals: [0, 2], qr: [[0, 2, 2]] * 2 }
      .each { |name, shapes| assert_equal(shapes, shapes_of(Linalg.send(name, Cumo::DFloat.zeros(0, 2, 2))), name) }
    SOLVING.each { |name| assert_equal([0], [Linalg.send(name, none, Cumo::DFloat[])].flatten.first.shape, name) }
    assert_equal([2, 0], Linalg.solve(positive(2), Cumo::DFloat.zeros(2, 0)).shape)
  end

  test "a matrix without columns has a whole space of left vectors" do
    a = Cumo::DFloat.zeros(2, 0)
    [Linalg.qr(a).first, Linalg.svd(a)[1], Linalg.null_space(a.transpose), Linalg.lu(a).first].each do |basis|
      assert_equal(Cumo::DFloat.eye(2), basis)
    end
    assert_equal([[0, 2], [2, 0], [0]], shapes_of([Linalg.pinv(a), Linalg.orth(a), Linalg.lstsq(a, [1, 2]).first]))
    assert_equal([Cumo::DFloat.zeros(2, 2)] * 2, [Linalg.matmul(a, a.transpose), Linalg.dot(a, a.transpose)])
  end

  test "a singular or indefinite matrix raises, and a batch says which" do
    singular = Cumo::DFloat[[1, 2], [2, 4]]
    assert_match(/the matrix is singular: its pivot 2/, lapack_error { Linalg.solve(singular, [1, 1]) })
    assert_match(/singular/, lapack_error { Linalg.lu_inv(*Linalg.lu_fact(singular)) })
    assert_match(/singular/, lapack_error { Linalg.solve_triangular([[1, 1], [0, 0]], [1, 1]) })
    assert_match(/not positive definite/, lapack_error { Linalg.eigh(singular, -singular) })
    batch = positive(40, 2)
    batch[33, false] = singular
    assert_match(/matrix 33 of the batch is singular/, lapack_error { Linalg.inv(batch) })
    assert_match(/matrix 33 of the batch is not positive definite.* order 2/, lapack_error { Linalg.cholesky(batch) })
    assert_equal([Float::INFINITY] * 2, [Linalg.cond(batch, 1)[33], Linalg.cond(singular * 0, 2)])
  end

  data(:value, [Float::NAN, Float::INFINITY])
  test "a matrix that is not finite raises, but has a norm" do |data|
    a = positive(matrix_sizes.last)
    a[1, 2] = data[:value]
    [*UNARY.zip, *SOLVING.product([a.new_ones])].each do |name, *rest|
      assert_match(/NaN or Infinity/, lapack_error { Linalg.send(name, a, *rest) }, name)
    end
    assert_match(/NaN or Infinity/, lapack_error { Linalg.inv(Cumo::SFloat.new(9, 5, 5).fill(data[:value])) })
    [nil, 1, "inf"].each { |ord| assert_same_value(data[:value], Linalg.norm(a, ord)) }
  end

  test "norms neither overflow nor underflow" do
    { Cumo::SFloat => 100, Cumo::DFloat => 1000 }.each do |dtype, limit|
      [2.0**-limit, 1, 2.0**limit, 0].each { |scale| assert_equal(13.0 * scale, Linalg.norm(dtype[5, 12] * scale)) }
    end
    assert_in_delta(7, Linalg.norm([[0, 3], [-4, 0]], "nuc"), 1e-12)
  end

  test "a range names a norm's axes, in its own order" do
    a = Cumo::DFloat[[[1, -2], [3, 4]]]
    assert_equal([[6], [6], [7]], [1..-1, (-2..), (-1..1) % -1].map { |axis| Linalg.norm(a, 1, axis:).to_a })
    assert_equal(Linalg.norm(a[0, false]), Linalg.norm(a[0, false], axis: 0..-1))
    [0..-1, 2..3, 1...1, "a".."b"].each { |axis| assert_raise_message(/one or two/) { Linalg.norm(a, axis:) } }
  end

  test "a norm of high order is close to the extreme element" do
    [Cumo::SFloat, Cumo::DFloat].each do |dtype|
      assert_equal([1.875, 1.875], [Linalg.norm(dtype[1.875, 1], 2000), Linalg.norm(dtype[1.875, 3], -2000)])
      assert_equal([0, Float::INFINITY], [Linalg.norm(dtype[0, 3], -1), Linalg.norm(dtype[Float::INFINITY, 3], 3)])
    end
  end

  test "a matrix whose inverse overflows has an infinite condition number" do
    assert_equal([Float::INFINITY, 2], Linalg.cond([[[1, 0], [0, 1e-320]], [[1, 0], [0, 2]]], 1).to_a)
  end

  test "a threshold or an order must be a real number" do
    a = positive(3)
    [Float::NAN, 1i].each do |bad|
      { rcond: -> { Linalg.pinv(a, rcond: bad) }, tol: -> { Linalg.matrix_rank(a, tol: bad) },
        ord: -> { Linalg.norm(a[0, true], bad) } }.each do |name, call|
        assert_match(/#{name} must be a real number/, assert_raise(ArgumentError, &call).message)
      end
    end
  end

  test "small eigenproblems keep elements that are tiny beside the largest" do
    needs_small_matrices_on_host
    assert_same_value(Cumo::DFloat[0, 2], Linalg.eigvals([[1, 1e200], [1e-200, 1]]).real.sort, "", 1e-12)
  end

  test "bad shapes and options raise" do
    a = positive(3)
    oblong = a[true, 0..1]
    [[:det, oblong], [:inv, a[0, true]], [:solve, a, [1, 2]], [:solve, a, Cumo::DFloat.cast(1)],
     [:solve, positive(2, 3), positive(4, 3)], [:lstsq, oblong, [1, 2]], [:lu, positive(2, 3)], [:matmul, oblong, a],
     [:eigh, a, positive(2)], [:lu_solve, a, [1, 2], a], [:norm, Cumo::DFloat[]]]
      .each { |call| assert_raise(Cumo::NArray::ShapeError, call.first.to_s) { Linalg.send(*call) } }
    [[:inv, { driver: "x" }], [:svd, { job: "O" }], [:qr, { mode: "x" }], [:cholesky, { uplo: "x" }],
     [:norm, { axis: 2 }], [:norm, { axis: [0, -2] }]]
      .each { |name, options| assert_raise(ArgumentError, name.to_s) { Linalg.send(name, a, **options) } }
    [[:lu_inv, [1, 2, 4]], [:lu_inv, [0, 2, 3]], [:matrix_power, 0.5], [:expm, 0], [:norm, 3]]
      .each { |name, argument| assert_raise(ArgumentError, name.to_s) { Linalg.send(name, a, argument) } }
    [1..3, -1..0, 1...1, []].each { |vals_range| lapack_error { Linalg.eigh(a, vals_range:) } }
    [Cumo::DFloat.new(2, 2), positive(2).tap(&:free)].each { |unset| assert_raise(RuntimeError) { Linalg.inv(unset) } }
  end

  test "numbers are 0-d arrays outside compatible mode" do
    a = positive(3)
    expected = every_answer(a, a)
    Cumo.disable_compatible_mode
    found = every_answer(a, a)
    assert_equal([[], [], []], [Linalg.det(a), Linalg.norm(a), Linalg.cond(a, 1)].map(&:shape))
    Cumo.enable_compatible_mode
    assert_equal(*[expected, found].map { |all| all.flatten.flat_map { _1.is_a?(Cumo::NArray) ? _1.to_a : _1 } })
  ensure
    Cumo.enable_compatible_mode
  end

  test "a batch takes a handful of launches, and stays on the device" do
    needs_fusion
    a = (Cumo::SFloat.new(3000, 4, 4).rand + (Cumo::SFloat.eye(4) * 4)).evaluate
    { solve: [a, a], inv: [a], det: [a], cholesky: [a] }.each do |name, operands|
      stats = stats_during { Linalg.send(name, *operands).evaluate }
      assert_operator(stats[:launches], :<=, 10, name)
      assert_operator(stats[:syncs], :<=, 2, name)
      assert_operator(stats[:bytes_to_host], :<, 100, name)
    end
  end

  test "threads and fibers solve at once" do
    a = converted(Cumo, regular_matrix(:DFloat, 200))
    expected = Linalg.inv(a)
    found = Array.new(3) { Thread.new { Fiber.new { Linalg.inv(a) }.resume } }.map(&:value)
    assert_same_value([expected] * 3, found)
  end
end
