# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "tmpdir"

class PoolTest < Test::Unit::TestCase
  SOURCES = %w[test/native/pool_test.c ext/cumo/memory/pool.c ext/cumo/base/error.c].freeze
  SANITIZERS = %w[-fsanitize=address,undefined -fno-sanitize-recover=all].freeze

  class << self
    attr_reader :program

    # Sanitizers are used where they both link and start.
    def startup
      @folder = Dir.mktmpdir
      @program = File.join(@folder, "pool_test")
      return if compile(*SANITIZERS).last.success? && Open3.capture2e(program).first.include?("argc")

      output, status = compile
      raise output unless status.success?
    end

    def shutdown = FileUtils.remove_entry(@folder)

    def compile(*flags)
      Open3.capture2e("cc", "-std=c11", "-g", "-O1", "-Iext/cumo", *flags, *SOURCES, "-o", program, chdir: Child::ROOT)
    end
  end

  def assert_scenario(name, seeds = [0])
    seeds.each do |seed|
      output, status = Open3.capture2e(self.class.program, name, seed.to_s)
      assert_true(status.success?, "seed #{seed}: #{output}")
    end
  end

  test("blocks never overlap or get lost, and merge back to whole chunks") { assert_scenario("churn", 1..3) }
  test("the accounts stay right while memory keeps running out") { assert_scenario("scarce", 1..2) }
  test("caching can be turned off while blocks are out") { assert_scenario("uncached") }
  test("the same holds while small blocks wait in bins") { assert_scenario("binned", 1..2) }
  test("a small block is reused as it is, and merged before the pool grows") { assert_scenario("bins") }
  test("a request takes the smallest gap that holds it") { assert_scenario("best_fit", 1..2) }
  test("a block that another stream uses is reused only after its event") { assert_scenario("fence") }
  test("a failing allocator leaves the pool usable") { assert_scenario("failure") }
  test("a small block does not pin a huge chunk") { assert_scenario("pinning") }
  test("nor does a middling one, unless memory has run out") { assert_scenario("proportion") }
  test("idle memory is given back, and memory that is reused is kept") { assert_scenario("idle") }
end
