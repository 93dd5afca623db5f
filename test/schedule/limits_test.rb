# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# Expressions that would overflow one kernel's program are cut into several, and keep their values.
class ScheduleLimitsTest < Test::Unit::TestCase
  include Scheduling

  SCALE = Cumo.kernel { |x, y| 12.times.reduce(x) { |product, i| product * (i.odd? ? 0.5 : 2.0) } - y }
  STEPS = {
    "halves" => ->(x, a, i) { (i.odd? ? Cumo::HFloat : Cumo::BFloat).cast(x).clip(-9, i) + Cumo::HFloat.cast(a) },
    "complex numbers" => ->(x, a, i) { (x * Complex(0, 1)) + (a * Complex(i, 1)) },
    "casts" => ->(x, a, i) { [Cumo::Int16, Cumo::DFloat, Cumo::Int64][i % 3].cast(x) + a.gt(i % 4) },
    "constants in functions of halves" => ->(x, a, _) { SCALE.call(Cumo::HFloat.cast(x), Cumo::HFloat.cast(a)) },
    "distinct layouts" => ->(x, a, i) { x[0..39, 0..39] + a[*i.divmod(6).map { (0..).step(_1 + 1) }][0..39, 0..39] },
    "short reductions" => ->(x, a, _) { (x.expand_dims(2) * a[0, 0..3]).stddev(axis: 2, nan: true) }
  }.freeze

  data(STEPS)
  test "a long expression gives the bits of one that is computed step by step" do |step|
    a = matrix(0, :SFloat, [256, 256])
    planned, stepwise = %i[itself evaluate].map do |finish|
      (0...36).reduce(a) { |x, i| step.call(x, a, i).public_send(finish) }
    end
    assert_same_value(*[stepwise, planned].map { |result| Cumo::DComplex.cast(result) })
  end

  test "many reductions of one value give what each gives alone" do
    a = matrix(0, :DFloat)
    a[3, 5] = Float::NAN
    reductions = %i[sum prod kahan_sum mean var stddev rms min max ptp argmin argmax].product([false, true])
    planned, alone = %i[itself evaluate].map do |finish|
      reductions.map { |name, nan| (a * 0.3).public_send(name, axis: 1, nan: nan).public_send(finish) }
    end
    assert_same_value(alone, planned)
  end
end
