# frozen_string_literal: true

require_relative "../test_helper"

# Methods that make arrays of their own, on an array whose device is not the current one.
class OtherDeviceTest < Test::Unit::TestCase
  SIZE = 40_000 # Past every host limit.

  setup { needs_devices(2) }

  def self.generator = Cumo::Random::Generator.new(seed: 1)

  work = {
    "a stored list" => ->(a) { a.store(a.to_a.reverse) },
    "an assigned list" => ->(a) { a.tap { a[1..] = [7] * (SIZE - 1) } },
    "stored bytes" => ->(a) { a.tap { a.store_binary("\0" * a.byte_size) } },
    "map" => ->(a) { a.map { _1 + 1 } },
    "map in place" => ->(a) { a.inplace.map { _1 + 1 } },
    "median" => ->(a) { a.reshape(nil, 1).median(axis: 1) },
    "insert" => ->(a) { a.insert(1, [7] * SIZE) },
    "choice" => ->(a) { generator.choice(a, shape: SIZE, weight: a) },
    "minimize" => lambda do |a|
      Cumo::Optimize.minimize(fnc: ->(x) { (x**2).sum }, jcb: ->(x) { x * 2 }, x_init: a, maxiter: 2)[:x]
    end
  }
  data(:work, work.keys)
  test "the result is on the array's device" do |data|
    here, there = [0, 1].map { |id| work[data[:work]].call((Cumo::DFloat.new(SIZE).seq % 7).to_device(id)) }
    assert_equal([1, here.to_a], [there.device, there.to_a])
  end
end
