# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/fault_injection"

# A device holds only so many of the kernels that the engine generates.
class KernelEvictionTest < Test::Unit::TestCase
  include FaultInjection

  PROGRAM = <<~RUBY
    kernel = Cumo.kernel { |x, bits:| 13.times.reduce(x) { |y, place| bits[place].zero? ? y + x : y ^ x } }
    x = Cumo::Int32[1, 2].evaluate
    4200.times { |bits| kernel.call(x, bits:).evaluate }
    [cuda.cuda_holdings["modules"], kernel.call(x, bits: 0).to_a]
  RUBY

  data("GPU" => :real, "stand-in" => :stand_in)
  test "a keyword that gives new code at each call does not load modules without end" do |driver|
    omit("compiles for minutes: set CUMO_TEST_THOROUGH=1") unless switch_on?("CUMO_TEST_THOROUGH")
    needs_driver(driver)
    held, values = Dir.mktmpdir { |cache| with_driver(driver, <<~RUBY, CUMO_CACHE_DIR: cache) }
      require "faults/injector"
      cuda = Faults::Injector.new(LIBRARY, stand_in: #{driver == :stand_in}, host: false)
      #{PROGRAM}
    RUBY
    assert_operator(held, :<, 200)
    assert_equal([14, 28], values) if driver == :real
  end
end
