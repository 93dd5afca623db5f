# frozen_string_literal: true

require_relative "../test_helper"

class BitTest < Test::Unit::TestCase
  SIZES = [1, 7, 31, 32, 33, 64, 65, 1024, 4096, 4097, 20_011, 131_072].freeze

  def bits(xm, size, seed = 0) = sample(xm, :Bit, [size], seed: seed)

  data(:size, SIZES)
  test "logic, counts and positions give Numo's answers" do |data|
    assert_same_as_numo do |xm|
      a, b = [0, 1].map { |seed| bits(xm, data[:size], seed) }
      [a & b, a | b, a ^ b, ~a, a.eq(b), a.count_true, a.count_false, a.where.to_a, a.where2.map(&:to_a)]
    end
  end

  data(:size, SIZES)
  test "all?, any? and none? notice the last bit and nothing past it" do |data|
    a = Cumo::Bit.zeros(data[:size])
    assert_equal([false, true, true], [a.any?, a.none?, (~a).all?])
    a[-1] = 1
    assert_equal([true, false, false], [a.any?, a.none?, (~a).all?])
  end

  data(:size, SIZES)
  data(:dtype, %i[UInt8 Int16 SFloat DFloat])
  test "a comparison packs its bits as Numo does" do |data|
    assert_same_as_numo do |xm|
      sample(xm, data[:dtype], [data[:size]]).gt(3).to_binary.unpack1("b#{data[:size]}")
    end
  end

  data(:first, [0, 1, 31, 32, 33])
  data(:length, [1, 31, 32, 64, 9001])
  test "a write to a run of bits leaves its neighbours alone" do |data|
    run = data[:first]...(data[:first] + data[:length])
    a = bits(Cumo, 9100)
    expected = a.to_a
    expected[run] = bits(Numo, 9100, 1).to_a[5, run.size].map { |bit| 1 - bit }
    a[run] = ~bits(Cumo, 9100, 1)[5...(5 + run.size)]
    assert_equal(expected, a.to_a)
  end

  test "strided and indexed writes that share words lose no bit" do
    a = Cumo::Bit.zeros(100_000)
    a[(0..).step(3)] = 1
    a[Cumo::Int32.new(20_000).seq(99_999, -5)] = 0
    assert_equal((0...100_000).select { |i| (i % 3).zero? && i % 5 != 4 }, a.where.to_a)
  end

  test "a transposed matrix of bits is copied" do
    a = sample(Cumo, :Bit, [67, 130])
    assert_equal(a.to_a.transpose, a.transpose.dup.to_a)
  end

  data(:axis, [0, 1, 2, [0, 2]])
  test "bits reduce along axes" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, :Bit, [3, 700, 4])
      %i[count_true count_false all? any?].map { |name| a.send(name, axis: data[:axis]) }
    end
  end

  test "no bits are all true, and along axes they give arrays" do
    assert_equal([true, false, true, 0], %i[all? any? none? count_true].map { Cumo::Bit[].send(_1) })
    empty = Cumo::Bit.new(0, 2)
    assert_same_value([Cumo::Bit[1, 1], Cumo::Bit[0, 0], Cumo::Bit[1, 1], Cumo::Int64[0, 0], Cumo::Int64[0, 0]],
                      %i[all? any? none? count_true count_false].map { empty.send(_1, axis: 0) })
    assert_equal([[0], [[1]]], [empty.all?(axis: 1).shape, empty.all?(keepdims: true).to_a])
  end

  test "bits count as 0 and 1 in arithmetic" do
    assert_same_as_numo { |xm| sample(xm, :SFloat, [9001]).then { |x| [x * x.gt(0), x * bits(xm, 9001)] } }
  end
end
