# frozen_string_literal: true

require_relative "../test_helper"

class StackOverflowTest < Test::Unit::TestCase
  # Each C frame of `each` takes more of the machine's stack than of the VM's, so the machine's runs out first.
  data(:runner, ["Thread.new(&dive).value", "Fiber.new(&dive).resume"])
  data(:size, [5, 50_000])
  test "endless recursion around Cumo's calls raises, and leaves the arrays usable" do |data|
    errors, total = in_child(<<~RUBY, RUBY_FIBER_VM_STACK_SIZE: 2**20)
      a = Cumo::DFloat.ones(#{data[:size]})
      errors = [-> { (a * 2 + 1).sum }, -> { a.sort.cumsum[0] }, -> { a[0] = a[1] }].map do |work|
        recurse = -> { work.call && [1].each { recurse.call } }
        dive = proc do
          recurse.call
        rescue SystemStackError => e
          e.class.name
        end
        #{data[:runner]}
      end
      [errors, (a + 1).sum]
    RUBY
    assert_equal([["SystemStackError"] * 3, 2 * data[:size]], [errors, total])
  end
end
