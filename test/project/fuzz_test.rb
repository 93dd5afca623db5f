# frozen_string_literal: true

require "test/unit"
require_relative "../fuzz/fuzzer"
require_relative "../fuzz/supervisor"

# `rake fuzz` must notice each kind of fault, so these plant one.
# Runs in one configuration.
class FuzzTest < Test::Unit::TestCase
  # Goes wrong in its third case.
  def supervise(**limits, &fault)
    count = 0
    fuzzer = Class.new(Fuzz::Fuzzer) do
      def self.label = "planted"
      def refusals = [ArgumentError]
      define_method(:input) { (count += 1).to_s }
      define_method(:check) { |bytes| bytes == "3" ? fault.call : Integer(bytes.sub("2", "refused")) }
    end
    Fuzz::Supervisor.new(fuzzer, 1, **limits).run(10...14)
  end

  test "sound cases are counted" do
    assert_equal([3, 1, nil], supervise { :fine }.to_h.values_at(:accepted, :refused, :failure))
  end

  data("a crash" => [-> { Process.kill(:KILL, Process.pid) }, /crashed/],
       "a sanitizer's exit" => [-> { exit!(1) }, /crashed/],
       "a stray exception" => [-> { nil.size }, /NoMethodError/],
       "a loop" => [-> { loop { nil } }, /hung/, { cpu_seconds: 0 }],
       "a wait" => [-> { sleep }, /hung/, { clock_seconds: 1 }],
       "many objects" => [-> { Array.new(20_000) { +"" } }, /ran away.*objects/, { objects: 10_000 }],
       "much memory" => [-> { "a" * (40 << 20) }, /ran away.*bytes/, { bytes: 20 << 20 }])
  test "a fault is reported with its case and input" do |(fault, cause, limits)|
    result = supervise(**limits.to_h) { fault.call }
    assert_match(cause, result.failure)
    assert_equal([12, "3"], [result.number, result.input])
  end
end
