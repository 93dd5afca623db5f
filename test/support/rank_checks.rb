# frozen_string_literal: true

require "cumo/distributed"
require "test/unit/assertions"

# Checks that every rank of a job runs together, since starting a job takes longer than all of them.
# Each rank can make every rank's input, so it works out the answers in plain Ruby.
class RankChecks
  include Test::Unit::Assertions

  D = Cumo::Distributed
  INTEGERS = %i[Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64].map { |name| Cumo.const_get(name) }.freeze
  FLOATS = [Cumo::HFloat, Cumo::BFloat, Cumo::SFloat, Cumo::DFloat].freeze
  COMPLEXES = [Cumo::SComplex, Cumo::DComplex].freeze
  DTYPES = [*INTEGERS, *FLOATS, *COMPLEXES, Cumo::Bit].freeze
  FOLDS = { sum: :sum.to_proc, mean: ->(column) { column.sum / column.size }, prod: ->(column) { column.inject(:*) },
            min: :min.to_proc, max: :max.to_proc }.freeze
  # A GPU compiles a dozen kernels for each dtype. These reach every type and fold that NCCL is given.
  FEW = { Cumo::Int32 => %i[sum prod min max], Cumo::UInt64 => %i[sum], Cumo::SFloat => %i[mean max],
          Cumo::DComplex => %i[sum] }.freeze
  CHECKS = {} # rubocop:disable Style/MutableConstant -- The files in rank_checks fill it.

  def self.check(name, &body)
    CHECKS[name] = body
  end

  # What went wrong in each check, or nil.
  def self.run
    D.use_device
    CHECKS.transform_values do |body|
      new.instance_exec(&body)
      nil
    rescue StandardError => e
      e.full_message(highlight: false)
    end
  end

  def rank = D.rank
  def size = D.size
  def ranks = (0...size)
  def last = size - 1
  def right = (rank + 1) % size
  def left = (rank - 1) % size

  # Integers fill their range. Floats are quarters, whose sums and products are exact in single precision.
  def values(dtype, count, owner)
    random = Random.new(owner)
    Array.new(count) do
      next random.rand(dtype::MIN..dtype::MAX) if INTEGERS.include?(dtype)
      next random.rand(2) if dtype == Cumo::Bit

      COMPLEXES.include?(dtype) ? Complex(random.rand(-8..8), random.rand(-8..8)) / 4.0 : random.rand(-20..20) / 4.0
    end
  end

  def input(dtype, shape, owner = rank) = dtype.cast(values(dtype, shape.inject(:*), owner)).reshape(*shape)

  def reduced(dtype, count, op)
    ranks.map { |owner| values(dtype, count, owner) }.transpose.map do |column|
      value = FOLDS.fetch(op).call(column)
      INTEGERS.include?(dtype) ? ((value - dtype::MIN) % (dtype::MAX - dtype::MIN + 1)) + dtype::MIN : value
    end
  end

  def ops_of(dtype)
    return %i[min max] if dtype == Cumo::Bit

    [:sum, :prod, *(%i[min max] unless COMPLEXES.include?(dtype)), *(:mean unless INTEGERS.include?(dtype))]
  end

  def brief? = Cumo.backend == :cuda && !Cumo.const_get(:Switch).read("CUMO_TEST_THOROUGH", false)
  def reductions = brief? ? FEW : DTYPES.to_h { |dtype| [dtype, ops_of(dtype)] }
  def carried_dtypes = brief? ? [Cumo::SFloat, Cumo::Bit] : DTYPES

  def assert_array(expected, actual, label = nil)
    assert_equal([expected.class, expected.shape, expected.to_a], [actual.class, actual.shape, actual.to_a], label)
  end

  def assert_refused(error, pattern, &)
    assert_match(pattern, assert_raise(error, &).message)
    assert_equal(size, D.all_reduce(1), "the ranks go on together")
  end
end

require_relative "rank_checks/answers"
require_relative "rank_checks/mistakes"
require_relative "rank_checks/waiting"
