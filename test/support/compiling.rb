# frozen_string_literal: true

# Compares a compiled block with the plain one.
module Compiling
  FLOAT = /\d+\.\d+(?:e[-+]\d+)?/

  # Plain work on small arrays stays on the host, whose last bits are not a GPU's.
  def same_bits? = !gpu? || ENV.fetch("CUMO_HOST_LIMIT", nil) == "0"

  # For what #described gives.
  def assert_alike(plain, replayed, message = nil)
    return assert_equal(plain, replayed, message) if same_bits?

    texts = [plain, replayed].map(&:inspect)
    assert_equal(*texts.map { _1.gsub(FLOAT, "x") }, message)
    tolerance = texts.first.match?(/[HB]Float/) ? 1e-2 : 1e-4
    texts.map { _1.scan(FLOAT).map(&:to_f) }.transpose.each do |wanted, found|
      assert_in_delta(wanted, found, tolerance * [wanted, 1e-2].max, message)
    end
  end

  # Each call is an Array of arguments, of which each side gets its own copy. Gives the compiled block.
  def assert_compiles(*calls, traces: nil, **constants, &block)
    compiled = Cumo.compile(&block)
    calls.each do |arguments|
      plain, replayed = [block, compiled].map do |callable|
        own = copied(arguments)
        described([callable.call(*own, **constants), own])
      end
      assert_alike(plain, replayed, "for #{described(arguments)}")
    end
    assert_equal(traces, compiled.trace_count, "traces") if traces
    compiled
  end

  # The block must be written on the line that is to be named.
  def assert_refused(pattern, *arguments, &block)
    error = assert_raise(Cumo::TraceError) { Cumo.compile(&block).call(*arguments) }
    assert_match(/\A#{Regexp.escape(block.source_location.first(2).join(":"))}: /, error.message)
    assert_match(pattern, error.message)
  end

  def copied(value)
    case value
    when Array then value.map { copied(_1) }
    when Hash then value.transform_values { copied(_1) }
    else value.is_a?(Cumo::NArray) ? value.dup : value
    end
  end

  # As text, numbers keep their class, their sign of zero and their NaNs.
  def described(value)
    case value
    when Array then value.map { described(_1) }
    when Hash, Struct then [value.class, value.to_h.transform_values { described(_1) }]
    when Cumo::NArray then [value.class, value.shape, value.to_a.inspect]
    else value.inspect
    end
  end
end
