# frozen_string_literal: true

require_relative "../test_helper"

class WhereTest < Test::Unit::TestCase
  def chosen(*operands) = Cumo.where(Cumo::Bit[1, 0], *operands).then { [_1.class, _1.to_a] }

  test "the choices combine as they would in a sum" do
    assert_equal([Cumo::SFloat, [1, 0.5]], chosen(Cumo::SFloat[1, 2], 0.5))
    assert_equal([Cumo::UInt8, [7, 2]], chosen(7, Cumo::UInt8[1, 2]))
    assert_equal([Cumo::DFloat, [1, 0.5]], chosen(Cumo::Int32[1, 2], [0.25, 0.5]))
    assert_equal([Cumo::SComplex, [1, 4i]], chosen(Cumo::Int16[1, 2], Cumo::SComplex[3, 4i]))
    assert_equal([Cumo::HFloat, [1, 3]], chosen(Cumo::HFloat[1, 2], 3))
    assert_equal([Cumo::Bit, [0, 1]], chosen(Cumo::Bit[0, 0], Cumo::Bit[1, 1]))
    assert_equal([[Cumo::Int32, [1, 2]], [Cumo::DFloat, [1, 2.5]]], [chosen(1, 2), chosen(1, 2.5)])
  end

  test "all three broadcast, and what is not chosen may be NaN" do
    assert_equal([Cumo::DFloat, [[1, 5], [2, 5]]], chosen(Cumo::DFloat[[1], [2]], Cumo::DFloat[Float::NAN, 5]))
  end

  test "bad operands are named" do
    assert_raise_message(/must be a Cumo::Bit, not Cumo::Int32/) { Cumo.where(Cumo::Int32[1], 1, 2) }
    assert_raise(TypeError) { chosen("a", 1) }
    assert_raise(TypeError) { chosen(Cumo::SFloat[1], nil) }
    assert_raise(Cumo::NArray::ShapeError) { chosen(Cumo::SFloat[1, 2, 3], 1) }
  end
end
