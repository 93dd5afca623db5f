# frozen_string_literal: true

require_relative "../test_helper"

# An object's operators are any Ruby code: they may collect garbage, or change the array that holds the object.
class RObjectSafetyTest < Test::Unit::TestCase
  RObject = Cumo::RObject

  # A number that runs a hook whenever it computes.
  class Meddler < Numeric
    attr_reader :value

    def initialize(value, hook)
      super()
      @value = value
      @hook = hook
    end

    %i[+ - * /].each { |name| define_method(name) { |other| Meddler.new(compute(name, other), @hook) } }
    %i[< > >= <= ==].each { |name| define_method(name) { |other| compute(name, other) } }
    def abs = self * 1
    def to_f = compute(:*, 1.0)
    def coerce(other) = [Meddler.new(other, @hook), self]

    private

    def compute(name, other)
      @hook.call
      value.public_send(name, other.is_a?(Meddler) ? other.value : other)
    end
  end

  CALLS = {
    add: ->(a) { a + a }, broadcast: ->(a) { a * a[0, true] }, inplace: ->(a) { a.inplace - 1 },
    repeats: ->(a) { a[[1, 1, 0], true].inplace + 1 }, compare: ->(a) { a.gt(a.reverse) }, equal: ->(a) { a == a.view },
    clip: ->(a) { a.clip(2, 4) }, sum: :sum.to_proc, columns: ->(a) { a.var(axis: 0) },
    index: ->(a) { a.max_index(axis: 1) }, scan: ->(a) { a.inplace.cumsum(axis: 0) }, mulsum: ->(a) { a.mulsum(a, 1) },
    cast: ->(a) { Cumo::DFloat.cast(a) }, map: ->(a) { a.transpose.inplace.map { _1 + 1 } },
    join: ->(a) { (a + 1).concatenate(a, axis: 1) }, list: ->(a) { RObject[a * 2, [[a[0] + 1]]] }
  }.freeze

  def meddlers(&hook) = RObject.new(2, 3).seq(1).map { |value| Meddler.new(value, hook) }

  def values(result)
    list = result.is_a?(Cumo::NArray) ? result.to_a.flatten : [result]
    list.map { |item| item.is_a?(Meddler) ? item.value : item }
  end

  def expected(call) = values(CALLS.fetch(call).call(meddlers { nil }))

  data(:call, CALLS.keys)
  test "a collection at each allocation changes nothing" do |data|
    array = meddlers { nil }
    begin
      GC.stress = 1 # Minor collections, which are quick and test the write barriers.
      result = CALLS.fetch(data[:call]).call(array)
    ensure
      GC.stress = false
    end
    assert_equal(expected(data[:call]), values(result))
  end

  data(:call, CALLS.keys)
  test "nor does a compaction" do |data|
    omit("this Ruby cannot compact") unless GC.respond_to?(:compact)
    count = 0
    array = meddlers { GC.compact if [1, 3].include?(count += 1) }
    assert_equal(expected(data[:call]), values(CALLS.fetch(data[:call]).call(array)))
  end

  data(:call, CALLS.keys - %i[join list])
  data(:change, %i[reshape initialize])
  test "a call finishes on the shape and the objects that it started with" do |data|
    array = meddlers { data[:change] == :reshape ? array.reshape!(6) : array.send(:initialize, 1) }
    assert_equal(expected(data[:call]), values(CALLS.fetch(data[:call]).call(array.view)))
  end

  data(:call, %i[add inplace compare equal clip sum index mulsum cast])
  test "a call raises if an operator frees what it has yet to read" do |data|
    array = meddlers { array.free }
    assert_raise_message(/freed/) { CALLS.fetch(data[:call]).call(array) }
  end

  test "an operator's write is seen, and one that freezes the target stops the write" do
    array = meddlers { array.fill(10) }
    assert_equal([2, 11, 11, 11, 11, 11], values(array + 1))
    frozen = meddlers { frozen.freeze }
    assert_raise_message(/frozen/) { frozen.inplace + 1 }
    assert_equal([*1..6], values(frozen))
  end

  test "small Integers and Floats compute as Ruby does" do
    numbers = [0, -1, 3, 2**31, 2**52, (2**53) + 1, (2**62) - 1, -2**62, 0.0, -0.0, 0.1, 2.0**53, 1e70, 1e308, 0.0 / 0]
    { :+ => :+, :- => :-, :* => :*, eq: :==, lt: :<, le: :<=, gt: :>, ge: :>= }.each do |name, operator|
      wanted = numbers.product(numbers).map { |x, y| x.send(operator, y) }
      wanted.map! { |result| { true => 1, false => 0 }.fetch(result, result) }
      assert_equal(wanted.inspect, RObject.cast(numbers)[true, :new].send(name, numbers).to_a.flatten.inspect, name)
    end
  end

  test "they divide as Ruby does" do
    numbers = [-1, 2, -7, 7, -2**62, (2**62) - 1, 0.5, -3.0]
    wanted = [*numbers, 0].product([*numbers, 0.0]).map { |x, y| x / y }
    assert_equal(wanted.inspect, (RObject[*numbers, 0][true, :new] / [*numbers, 0.0]).to_a.flatten.inspect)
    assert_equal([Float::INFINITY], (RObject[1.0] / 0).to_a)
    assert_raise(ZeroDivisionError) { RObject[1] / 0 }
  end

  test "a redefined operator is called" do
    script = "Integer.prepend(Module.new { def *(other) = :redefined }); print (Cumo::RObject[2] * 3)[0]"
    assert_equal("redefined", IO.popen([RbConfig.ruby, "-I#{__dir__}/../../lib", "-rcumo", "-e", script], &:read))
  end

  test "a shareable array can be indexed" do
    array = Ractor.make_shareable(RObject.new(2, 2).seq)
    assert_equal([3, [1, 3], 6], [array[1, 1], array[true, 1].to_a, array.sum])
    assert_true(Ractor.shareable?(array))
  end
end
