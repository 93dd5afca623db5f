# frozen_string_literal: true

# Repeatable test data, the same in Numo and Cumo. Making it runs no kernel.
module Samples
  SIGNED = %i[Int8 Int16 Int32 Int64].freeze
  UNSIGNED = %i[UInt8 UInt16 UInt32 UInt64].freeze
  INTEGERS = (SIGNED + UNSIGNED).freeze
  FLOATS = %i[SFloat DFloat].freeze
  COMPLEXES = %i[SComplex DComplex].freeze
  REALS = (INTEGERS + FLOATS).freeze
  INEXACT = (FLOATS + COMPLEXES).freeze
  NUMERIC = (INTEGERS + INEXACT).freeze
  DTYPES = [*NUMERIC, :Bit].freeze

  module_function

  # Whole numbers from +range+, negative ones mirrored where the dtype has none. Inexact dtypes get
  # quarters of them, whose sums are exact in any order.
  def sample(xm, dtype, shape, seed: 0, range: -20..20)
    random = Random.new(seed)
    draw = -> { Numo::Int32.cast(Numo::UInt16.from_binary(random.bytes(2 * shape.reduce(:*)), shape)) }
    convert(xm, sample_values(dtype) { (draw.call % range.size) + range.begin })
  end

  def sample_values(dtype)
    values = case dtype
             when :Bit then (yield & 1).eq(1)
             when *UNSIGNED then yield.abs
             when *FLOATS then yield * 0.25
             when *COMPLEXES then (yield * 0.25) + (yield * Complex(0, 0.25))
             else yield
             end
    Numo.const_get(dtype).cast(values)
  end

  # A copy of +array+ in the library +xm+.
  def convert(xm, array) = xm.const_get(dtype_of(array)).from_binary(array.to_binary, array.shape)

  def dtype_of(array) = array.class.name.split("::").last.to_sym
end
