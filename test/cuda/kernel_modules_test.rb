# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/fault_injection"

# How long the code of users' kernels stays on a GPU.
class KernelModulesTest < Test::Unit::TestCase
  include FaultInjection

  PROGRAM = <<~'RUBY'
    adding = ->(number) { Cumo::CUDA::ElementwiseKernel.new("T x", "T y", "y = x + #{number}") }
    x = Cumo::Int32[1, 2]
    kept = adding.call(1000)
    work = -> { [kept.call(x).to_a, (x * 2).to_a] }
    work.call
    180.times do |number|
      adding.call(number).call(x)
      GC.start if (number % 10).zero?
    end
    [cuda.cuda_holdings["modules"], cuda.calls("cuModuleLoad", &work), [*work.call, adding.call(0).call(x).to_a]]
  RUBY

  test "a tile kernel whose constant changes at each call holds a bounded number of modules" do
    needs_driver(:stand_in)
    assert_operator(with_driver(:stand_in, <<~RUBY), :<, 900)
      require "faults/injector"
      cuda = Faults::Injector.new(LIBRARY, stand_in: true, host: false)
      fill = Cumo.tile_kernel { |y, value:| store(y, 0, value) }
      y = Cumo::Int32.zeros(1)
      1300.times do |value|
        fill.call(y, grid: 1, value:)
        GC.start if (value % 100).zero?
      end
      cuda.cuda_holdings["modules"]
    RUBY
  end

  data("GPU" => :real, "stand-in" => :stand_in)
  test "the modules of kernels that were dropped are unloaded, and no others" do |driver|
    needs_driver(driver)
    held, loads, values = Dir.mktmpdir { |cache| with_driver(driver, <<~RUBY, CUMO_CACHE_DIR: cache) }
      require "faults/injector"
      cuda = Faults::Injector.new(LIBRARY, stand_in: #{driver == :stand_in}, host: false)
      #{PROGRAM}
    RUBY
    assert_operator(held, :<, 100)
    assert_equal(0, loads)
    assert_equal([[1001, 1002], [2, 4], [1, 2]], values) if driver == :real
  end
end
