# frozen_string_literal: true

require_relative "../test_helper"
require "cumo/linalg"

# Factorisations in a compiled block.
class CompiledLinalgTest < Test::Unit::TestCase
  Linalg = Cumo::Linalg

  def positive(*batch, side)
    values = Cumo::DFloat.new(*batch, side, side).rand(-1, 1)
    values + values.swapaxes(-1, -2) + (Cumo::DFloat.eye(side) * 2 * side)
  end

  def assert_close(expected, actual)
    [expected].flatten.zip([actual].flatten) do |plain, replayed|
      next assert_nil(replayed) if plain.nil?

      assert_equal(plain.class, replayed.class)
      plain, replayed = [plain, replayed].map { |value| Cumo::DComplex.cast(value) }
      assert_equal(plain.shape, replayed.shape)
      assert_operator((plain - replayed).abs.max, :<=, 1e-10 * [1, plain.abs.max].max)
    end
  end

  CALLS = {
    "solve" => ->(a) { [Linalg.solve(a, a * a), Linalg.solve(a, a[false, 0..1], driver: "pos")] },
    "inv" => ->(a) { Linalg.inv(a) },
    "cholesky" => ->(a) { Linalg.cho_solve(Linalg.cholesky(a), a + 1) },
    "det" => ->(a) { [Linalg.det(a), *Linalg.slogdet(a)] },
    "lu_solve" => ->(a) { Linalg.lu_solve(*Linalg.lu_fact(a), a + 1) },
    "solve_triangular" => ->(a) { Linalg.solve_triangular(a, a + 1, lower: true) },
    "qr" => ->(a) { Linalg.qr(a) },
    "svd" => ->(a) { [*Linalg.svd(a), Linalg.pinv(a)] },
    "eigh" => ->(a) { Linalg.eigh(a) },
    "eig" => ->(a) { Linalg.eig(a, left: true) },
    "lstsq" => ->(a) { Linalg.lstsq(a[false, 0..2], a[false, 3..4]) }
  }.freeze

  data(:call, CALLS.keys)
  data(:batch, [[], [3]])
  test "each call factorises its own argument, and leaves it as it is" do |data|
    block = CALLS.fetch(data[:call])
    compiled = Cumo.compile(&block)
    3.times do
      a = positive(*data[:batch], 6)
      before = a.to_a
      assert_close(block.call(a), compiled.call(a))
      assert_equal(before, a.to_a)
    end
    assert_equal(1, compiled.trace_count)
  end

  test "a large matrix is factorised where it is" do
    block = proc { |a| [Linalg.solve(a, a[0, true] + 1), Linalg.eigvalsh(a), Linalg.svdvals(a)] }
    compiled = Cumo.compile(&block)
    Array.new(2) { positive(200) }.each { |a| assert_close(block.call(a), compiled.call(a)) }
  end

  test "a bad matrix raises with its line, before later writes, and the next call works" do
    total = Cumo::DFloat.zeros(2)
    step = Cumo.compile { |a| total.inplace + Linalg.solve(a, Cumo::DFloat[2, 4]) }
    place = "at #{__FILE__}:#{__LINE__ - 1}"
    { 1 => "is singular", Float::NAN => "contains NaN or Infinity" }.each do |value, reason|
      error = assert_raise(Linalg::LapackError) { step.call(Cumo::DFloat[[1, 1], [1, value]]) }
      assert_equal("the matrix #{reason}, #{place}", error.message)
    end
    assert_equal([1.0, 2.0], step.call(Cumo::DFloat[[2, 0], [0, 2]]).to_a)
  end

  test "a check that no result needs is made all the same" do
    step = Cumo.compile { |a| Linalg.cholesky(a) && nil }
    error = assert_raise(Linalg::LapackError) { step.call(-positive(2, 3)) }
    assert_match(/\Aa matrix of the batch is not positive definite, at /, error.message)
  end

  test "lstsq of too low a rank has no residuals to give" do
    a = Cumo::DFloat.ones(3, 2)
    fit = Cumo.compile { |x, driver:| Linalg.lstsq(x, x[true, 0], driver:) }
    assert_match(/full rank/, assert_raise(Cumo::TraceError) { fit.call(a, driver: "lsd") }.message)
    assert_close([Cumo::DFloat[0.5, 0.5], nil, 1, nil], fit.call(a, driver: "lsy"))
  end
end
