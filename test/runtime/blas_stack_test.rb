# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"

class BlasStackTest < Test::Unit::TestCase
  # OpenBLAS's threaded LU takes megabytes of stack. Its neighbours' stacks are what it would overwrite.
  data("threads" => "Thread.new(&work).then { |thread| -> { thread.value } }",
       "fibers" => "Fiber.new(&work).method(:resume)")
  test "LAPACK and BLAS have enough stack in" do |start|
    omit_if(gpu?, "runs where there is no GPU")
    assert_equal([true] * 4, in_child(<<~RUBY, **PLAIN_CPU, OPENBLAS_NUM_THREADS: 2))
      require "cumo/linalg"
      a = (Cumo::DFloat.eye(300) + 1).evaluate
      work = proc { Array.new(3) { (a.dot(Cumo::Linalg.inv(a)) - Cumo::DFloat.eye(300)).abs.max }.max < 1e-9 }
      Array.new(4) { #{start} }.map(&:call)
    RUBY
  end
end
