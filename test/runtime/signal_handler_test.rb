# frozen_string_literal: true

require "tmpdir"
require_relative "../test_helper"
require_relative "../support/first_uses"

# Runs in one configuration.
class SignalHandlerTest < Test::Unit::TestCase
  PRELUDE = <<~RUBY
    require "support/interrupting"

    def in_handler
      results = []
      trap(:USR1) { results << yield }
      Process.kill(:USR1, Process.pid)
      Thread.pass while results.empty?
      results.first
    end
  RUBY

  def on_cpu(code) = in_child(PRELUDE + code, **PLAIN_CPU)

  def undisturbed_draws(count)
    generator = Cumo::Random::Generator.new(seed: 1)
    Array.new(count) { generator.random }
  end

  data(:feature, FirstUses::BY_FEATURE.keys)
  test "a handler may be the first to use a library" do |data|
    Dir.mktmpdir do |folder|
      assert_equal(true, on_cpu("path = '#{folder}/a'\nin_handler { #{FirstUses::BY_FEATURE[data[:feature]]} }"))
    end
  end

  test "require \"cumo\" leaves the libraries unloaded" do
    parts = %r{/cumo/(files/(binary|text)|kernels/tracing|neural/pooling|profile\.rb|cuda/raw_kernel)}
    assert_equal([], in_child("$LOADED_FEATURES.grep(#{parts.inspect})", **PLAIN_CPU))
  end

  test "a handler draws from a generator, dumps it and seeds it" do
    first, second = undisturbed_draws(2)
    assert_equal([first, second, first], on_cpu(<<~RUBY))
      generator = Cumo::Random::Generator.new(seed: 1)
      in_handler do
        [generator.random, Marshal.load(Marshal.dump(generator)).random, generator.tap { _1.seed = 1 }.random]
      end
    RUBY
  end

  test "a draw that a handler's draw interrupts gives other numbers" do
    assert_equal(undisturbed_draws(3), on_cpu(<<~RUBY))
      generator = Cumo::Random::Generator.new(seed: 1)
      drawn = []
      midway = TracePoint.new(:return) do |event|
        next unless event.method_id == :uniform

        midway.disable
        drawn << in_handler { generator.random }
      end
      midway.enable
      2.times { drawn << generator.random }
      drawn
    RUBY
  end

  test "a handler waits for another thread's draw" do
    assert_equal(undisturbed_draws(2), on_cpu(<<~RUBY))
      generator = Cumo::Random::Generator.new(seed: 1)
      stage = :before
      midway = TracePoint.new(:return) do |event|
        next unless event.method_id == :uniform && stage == :before

        stage = :drawing
        Thread.pass until stage == :handling
      end
      midway.enable
      other = Thread.new { generator.random }
      Thread.pass until stage == :drawing
      own = in_handler { (stage = :handling) && generator.random }
      [other.value, own]
    RUBY
  end
end
