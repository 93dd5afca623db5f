# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# A device's short products, scans, sorts and joins are nodes, and wait for a plan.
class JobsTest < Test::Unit::TestCase
  include Scheduling

  JOBS = {
    "product" => ->(a) { a.dot(a.transpose) },
    "product of parts" => ->(a) { a[3.., 5..100].dot(a[7..102, 1..]) },
    "scan" => ->(a) { a[1.., true].cumsum(axis: 1) },
    "sort" => ->(a) { a.sort(axis: 1) },
    "join" => ->(a) { a.reverse(0)[true, 3..].concatenate(a[true, (0..).step(2)], axis: 1) },
    "join of bits" => ->(a) { a.gt(0)[1.., 3..].concatenate(a.lt(1)[2.., 0..-4]) }
  }.freeze

  setup do
    needs_fusion
    needs_devices
    @a = matrix(0, :DFloat)
  end

  data(JOBS)
  test "a job waits, and goes with its thread's next plan" do |job|
    result = nil
    assert_stats({ launches: 0 }) { result = job.call(@a) }
    (@a + 1).evaluate
    assert_operator(stats_during { result.evaluate }[:launches], :<=, 1)
    assert_same_value(job.call(in_numo(@a).first), result, "", 1e-12)
  end

  data(JOBS)
  test "a job keeps the values that it was given, also when another thread changes them" do |job|
    wanted = job.call(in_numo(@a).first)
    changes = [->(a) { a[9, 9] = 99 }, ->(a) { a[9, true] = 99 }, ->(a) { a.inplace + 1 }, :free.to_proc]
    changes.product([true, false]).each do |change, is_own|
      a = @a.dup.evaluate
      result = is_own ? job.call(a) : Thread.new { job.call(a) }.value
      change.call(a)
      assert_same_value(wanted, result, "", 1e-12)
    end
  end

  test "a job over a small part of an array does not keep the rest alive" do
    big = Cumo::DFloat.new(4000, 1000).seq.evaluate
    part = big[5..44, 1..900].dot(Cumo::DFloat.ones(900, 2).evaluate)
    part = Thread.new { big[5..44, 1..900].dot(Cumo::DFloat.ones(900, 2)) }.value - part
    before = Cumo::CUDA::MemoryPool.used_bytes
    big.free
    assert_operator(before - Cumo::CUDA::MemoryPool.used_bytes, :>, 30_000_000)
    assert_equal([0, 0], part.minmax)
  end

  test "a long job runs at once" do
    keys = Cumo::Int32.new(1_500_000).seq.evaluate
    assert_stats({ launches: 2 }) { keys.sort }
  end

  test "a recurrence through products takes one kernel between them" do
    weights = matrix(1, :DFloat, [256, 256]) / 512
    assert_plan_of([@a, weights.evaluate], { launches: 8 }, tolerance: 1e-9) do |start, w, xm|
      4.times.reduce([start, start]) do |(hidden, cell), _|
        cell = (cell * 0.5) + hidden.dot(w)
        [xm::NMath.tanh(cell), cell]
      end
    end
  end

  data("by rows" => :itself, "by columns" => :transpose)
  test "a product of a vector and a matrix is one kernel with its producer" do |turn|
    factor = matrix(1, :DFloat, [256, 256])
    assert_plan_of([@a, factor], { launches: 1 }, tolerance: 1e-12) { |a, b| (a[0, true] + 1).dot(b.send(turn)) }
    assert_plan_of([@a, factor], { launches: 1 }, tolerance: 1e-12) { |a, b| a[0..0, true].dot(b.send(turn)) }
    assert_plan_of([@a, factor], { launches: 1 }, tolerance: 1e-12) { |a, b| b.send(turn).dot(a[0, true] + 1) }
  end

  test "a sum down the columns of a large matrix is the library's" do
    factor = Cumo::DFloat.ones(2000, 2000).evaluate
    row = Cumo::DFloat.new(2000).seq.evaluate
    products = [-> { row.dot(factor) }, -> { factor.transpose.dot(row) }, -> { factor.dot(row) }]
    kinds = products.map { |product| Cumo.explain(out: nil) { product.call.evaluate }.launches.last.kind }
    assert_equal([%i[product product reduction], [1_999_000] * 3], [kinds, products.map { _1.call[7] }])
  end

  test "a product that waits keeps the TF32 setting of its call" do
    needs_gpu
    omit_if(Cumo::CUDA::Device.new(0).compute_capability.to_i < 80, "needs a card with TF32")
    fine = Cumo::SFloat.new(512, 512).fill(1 + (2.0**-13))
    identity = Cumo::SFloat.eye(512).evaluate
    rounded = Cumo.with_tf32 { fine.dot(identity) }
    assert_equal(1, rounded.max)
    exact = fine.dot(identity)
    assert_equal(1 + (2.0**-13), Cumo.with_tf32 { exact.max })
  end
end
