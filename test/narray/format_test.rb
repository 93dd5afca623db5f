# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

class FormatTest < Test::Unit::TestCase
  include Layouts

  data(:dtype, Samples::DTYPES)
  test "elements are formatted as Numo formats them" do |data|
    LAYOUTS.product([nil, "<%6s>"]).each do |layout, pattern|
      assert_same_as_numo(layout) do |xm|
        array = laid_out(xm, layout, data[:dtype], [3, 2, 5])
        texts = array.format(pattern)
        [array.format_to_a(pattern), texts.to_a, texts.instance_of?(xm::RObject)]
      end
    end
  end

  test "floats are spelled as in C" do
    values = [1e10, 1e-5, 123_456.7, 999_999.5, -0.0, Float::NAN, Float::INFINITY, -Float::INFINITY]
    assert_same_as_numo do |xm|
      [xm::DFloat.cast(values), xm::SComplex.cast(values.map { |value| Complex(1, value) })].map(&:format_to_a)
    end
  end

  test "arrays without axes or elements keep their shape" do
    assert_same_as_numo do |xm|
      [xm::Int8.cast(3), xm::DFloat[]].map { |array| [array.format.shape, array.format.to_a, array.format_to_a] }
    end
    assert_equal([2, 0], Cumo::Int8.zeros(2, 0).format.shape)
  end

  test "objects are formatted whole" do
    assert_equal(["x" * 4096, "1.23456789", ""], Cumo::RObject["x" * 4096, 1.23456789, nil].format.to_a)
  end

  test "a wrong pattern or an unallocated array raises" do
    assert_same_as_numo { |xm| [outcome { xm::Int8[1].format("%d %d") }, outcome { xm::Int8.new(2).format_to_a }] }
  end
end
