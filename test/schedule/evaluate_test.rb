# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

class EvaluateTest < Test::Unit::TestCase
  include Scheduling

  setup { @a = matrix(0) }

  test "several results are computed in one plan, and only once" do
    needs_fusion
    results = nil
    assert_stats({ launches: 1, allocations: 2, syncs: 0 }) do
      results = [@a + 1, @a * 2]
      assert_nil(Cumo.evaluate(*results, results.first, results.last[0, true], @a))
    end
    assert_stats({ launches: 0 }) { Cumo.evaluate(*results) }
  end

  test "more results than one plan takes are all computed" do
    results = Array.new(70) { |i| @a[0..7, true] + i }
    Cumo.evaluate(*results, @a)
    assert_stats({ launches: 0 }) { results.each(&:evaluate) }
    assert_equal(Array.new(70) { |i| @a[1, 2] + i }, results.map { |result| result[1, 2] })
  end

  test "what is not asked for stays pending" do
    needs_fusion
    assert_stats({ launches: 1, allocations: 1 }) { Cumo.evaluate([@a + 1, @a + 2].first) }
  end

  test "no arrays, empty arrays and objects need no launch" do
    arrays = [Cumo::SFloat.new(0, 3), Cumo::RObject[1, "two"]]
    assert_stats({ launches: 0 }) { [Cumo.evaluate, Cumo.evaluate(*arrays)] }
    assert_equal([1, "two"], arrays.last.to_a)
  end

  test "an argument that is no array raises before anything runs" do
    needs_fusion
    [nil, 1, [@a], "a"].each do |bad|
      assert_stats({ launches: 0 }) do
        error = assert_raise(TypeError) { Cumo.evaluate(@a + 1, bad) }
        assert_equal("cannot evaluate #{bad.class}: expected arrays", error.message)
      end
    end
  end

  test "an unallocated array raises, and the others keep their values" do
    result = @a + 1
    error = assert_raise(RuntimeError) { Cumo.evaluate(result, Cumo::SFloat.new(3)) }
    assert_match(/unallocated SFloat of shape \[3\]/, error.message)
    assert_same_value(in_numo(@a).first + 1, result)
  end
end
