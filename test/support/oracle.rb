# frozen_string_literal: true

require_relative "samples"

# Compares Cumo's answers with Numo's.
module Oracle
  TOLERANCES = { SFloat: 2e-5, SComplex: 2e-5, DFloat: 1e-11, DComplex: 1e-11 }.freeze

  # Runs the block with Numo and with Cumo. It gives arrays, Ruby values, or Arrays and Hashes of them.
  # Classes, shapes and integers must be equal, and floats within +tolerance+, relative above 1.
  def assert_same_as_numo(label = nil, tolerance: 0)
    assert_same_value(yield(Numo), yield(Cumo), label.to_s, tolerance)
  end

  def assert_same_value(expected, actual, label = "", tolerance = 0)
    case expected
    when Numo::NArray, Cumo::NArray then assert_same_array(expected, actual, label, tolerance)
    when Hash then expected.each { |key, part| assert_same_value(part, actual[key], "#{label} #{key}", tolerance) }
    when Array then assert_same_list(expected, actual, label, tolerance)
    when Float, Complex then assert_same_number(expected, actual, label, tolerance)
    else assert_equal([expected.class, expected], [actual.class, actual], label)
    end
  end

  # What rounding may cost a result of this dtype.
  def tolerance_of(dtype) = TOLERANCES.fetch(dtype, 0)

  # The name of the error that the block raises, without its library, or else the block's value.
  def outcome
    yield
  rescue StandardError => e
    e.class.name.sub(/\A[CN]umo::/, "")
  end

  private

  def assert_same_list(expected, actual, label, tolerance)
    assert_equal([Array, expected.size], [actual.class, actual.size], label)
    expected.each_with_index { |part, i| assert_same_value(part, actual[i], "#{label}[#{i}]", tolerance) }
  end

  def assert_same_number(expected, actual, label, tolerance)
    assert_instance_of(expected.class, actual, label)
    assert_same_elements(Numo::DComplex[expected], Numo::DComplex[actual], label, tolerance)
  end

  def assert_same_array(expected, actual, label, tolerance)
    assert_equal([Cumo.const_get(Samples.dtype_of(expected)), expected.shape],
                 [actual.class, actual.respond_to?(:shape) && actual.shape], label)
    assert_same_elements(flat_copy(expected), flat_copy(actual), label, tolerance) unless expected.empty?
  end

  def flat_copy(array)
    return Numo::UInt8.cast(array.to_a.flatten) if Samples.dtype_of(array) == :Bit

    Numo.const_get(Samples.dtype_of(array)).from_binary(array.to_binary)
  end

  def assert_same_elements(expected, actual, label, tolerance)
    wrong = (~agreement(expected, actual, tolerance)).where.to_a.flatten
    examples = wrong.first(5).map { |i| "#{expected[i]} at #{i}, not #{actual[i]}" }
    assert_block("#{label}: #{wrong.size} of #{expected.size} differ; expected #{examples.join("; ")}") { wrong.empty? }
  end

  def agreement(expected, actual, tolerance)
    equal = expected.eq(actual)
    return equal unless expected.respond_to?(:isnan)

    close = (expected - actual).abs.le(Numo::DFloat.maximum(expected.abs, 1) * tolerance) & expected.isfinite
    equal | close | (expected.isnan & actual.isnan)
  end
end
