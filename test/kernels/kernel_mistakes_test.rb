# frozen_string_literal: true

require "set"
require_relative "../test_helper"

# The blocks here are written as users might get them wrong.
# Runs in one configuration.
# rubocop:disable-next Style/NumericPredicate, Style/YodaCondition, Style/InverseMethods, Security/Eval
class KernelMistakesTest < Test::Unit::TestCase
  # Code that the kernels call.
  module Helpers
    PICK_LINE = __LINE__ + 1
    def self.first(condition, chosen, otherwise) = condition ? chosen : otherwise
    def self.positive?(x) = x > 0
    def self.same(x) = x
    def self.both(x) = [x > 0, x < 0]
  end

  # State that a block can reach only through methods.
  class Box
    attr_reader :value

    def initialize(value) = @value = value
    def bump = @value += 1
  end

  OUTSIDE = Cumo::SFloat[1, 2]

  def assert_refused(line, pattern, type = Cumo::KernelError, &)
    error = assert_raise_kind_of(type, &)
    assert_match(/\A#{Regexp.escape(__FILE__)}:#{line}: .*#{pattern}/, error.message)
  end

  data("?:" => proc { |x| x > 0 ? x : -x },
       "unless" => proc { |x| x unless x.isnan },
       "a number" => proc { |x| x ? 1 : 2 },
       "a condition that is used as well" => proc { |x| (big = x > 0) && where(big, x, 0) },
       "||" => proc { |x| where(x > 1 || x < -1, x, 0) },
       "!" => proc { |x| (!(x > 1)).then { |small| small ? x : 1 } },
       "while" => proc { |x| (x -= 1 while x > 0) || x },
       "the number first" => proc { |x| 0 < x ? x : 1 },
       "Integer#==" => proc { |x| where(0 == x, 1, x) },
       "case" => proc { |x| (x in 0) ? 1 : x },
       "a match with true" => proc { |x| ((x > 0) in true) ? 1 : x },
       "any?" => proc { |x| [1, 2].any? { |k| x > k } ? x : 1 },
       "count" => proc { |x| x * [1, 2].count { |k| x > k } },
       "all? of conditions" => proc { |x| (x > 0).then { |big| [big].all? ? where(big, x, 1) : x } },
       "a list" => proc { |x| [x > 1].then { |tests| tests[0] ? x : 1 } },
       "an instance variable" => proc { |x| (@big = x > 0).then { @big ? x : 1 } },
       "a lambda's answer" => proc { |x| ->(y) { y > 1 }[x] ? x : 1 },
       "a method's answer" => proc { |x| Helpers.positive?(x) ? x : 1 },
       "a method that passes it on" => proc { |x| (x > 0).then { |big| Helpers.same(big) ? where(big, x, 1) : x } },
       "either of two" => proc { |x| x if x.dtype == Cumo::SFloat ? x > 0 : x < 0 },
       "a literal list" => proc { |x| [x > 0].first ? x : 1 },
       "a literal hash" => proc { |x| { big: x > 0 }[:big] ? x : 1 },
       "a method's list" => proc { |x| Helpers.both(x)[1] ? x : 1 },
       "send" => proc { |x| x.send(:>, 0) ? x : 1 },
       "a copy" => proc { |x| (x > 0).then { |big| big.dup ? where(big, x, 1) : x } },
       "a mapped list" => proc { |x| [1, 2].map { |k| x > k }.sample ? x : 1 },
       "find_all" => proc { |x| x * [x, -x].find_all { |y| y > 0 }.size },
       "a Set's count" => proc { |x| x * Set[1, 2].count { |k| x > k } },
       "true &" => proc { |x| true & (x > 0) ? x : 1 },
       "an attribute" => proc { |x| Box.new(x > 0).then { |box| box.value ? where(box.value, x, 1) : x } },
       "a variable that is then overwritten" => proc { |x| (big = x > 0).then { big = big ? 1 : 0 } * x * big },
       "another thread" => proc { |x| Thread.new { x > 0 ? x : 1 }.value },
       "a numbered parameter" => proc { _1 ? 1 : 2 },
       "a new object's attribute" => proc { |x| (big = x > 0).then { Box.new(big).value ? where(big, x, 1) : x } },
       "a longer list" => proc { |x| (big = x > 0).then { [*[], big].last ? where(big, x, 1) : x } },
       "include?" => proc { |x| [1, 2].include?(x) ? x : 1 },
       "include? of a list of values" => proc { |x| [x, -x].include?(1) ? x : 1 },
       "in a loop" => proc { |x| repeat(3) { x += 1 if x > 2 } || x })
  test "Ruby's own tests of a traced value raise" do |block|
    assert_refused(block.source_location.last, "Ruby cannot test") { Cumo.kernel(&block).call(OUTSIDE) }
  end

  test "a test of `it` raises" do
    omit("needs Ruby 4.0") if RUBY_VERSION.to_i < 4
    assert_equal([2, 4], binding.eval("Cumo.kernel { it * 2 }").call(OUTSIDE).to_a)
    assert_raise_message(/\Atyped:1: Ruby cannot test/) do
      binding.eval("Cumo.kernel { it ? 1 : 2 }", "typed", 1).call(OUTSIDE)
    end
  end

  test "a block cannot rescue the refusal" do
    kernel = Cumo.kernel do |x|
      x > 0 ? x : 1
    rescue Cumo::KernelError
      x
    end
    assert_refused(__LINE__ - 4, "Ruby cannot test") { kernel.call(OUTSIDE) }
  end

  test "conditions may lie beside Ruby's tests, in lists and unused" do
    kernel = Cumo.kernel do |x, mode:|
      mask = x > 5
      signs = Helpers.both(x)
      x += 1 unless mask.nil? || signs.empty?
      where(x > 2, mode == :up ? 10 : -10, where(signs[mode == :up ? 0 : 1], x, 0))
    end
    assert_equal([[2, 10], [0, -10]], %i[up down].map { |mode| kernel.call(OUTSIDE, mode:).to_a })
  end

  test "so do those in other code, in a reduction's parts and in tile kernels" do
    assert_refused(Helpers::PICK_LINE, "Ruby cannot test") do
      Cumo.kernel { |x| (x > 0).then { |big| Helpers.first(big, where(big, x, 1), x) } }.call(OUTSIDE)
    end
    larger = Cumo.reduction_kernel(combine: ->(x, y) { x > y ? x + 0.5 : y }, identity: 0)
    assert_refused(__LINE__ - 1, "Ruby cannot test") { larger.call(OUTSIDE) }
    first = Cumo.tile_kernel { |y| store(y, 0, 1) if program_id == 0 }
    assert_refused(__LINE__ - 1, "Ruby cannot test") { first.call(OUTSIDE.dup, grid: 2) }
  end

  test "tests of anything else work" do
    options = { scale: 3, names: %i[relu] }
    kernel = Cumo.kernel do |x, mode:|
      big = x > 1
      x *= options[:scale] if options[:scale] && options[:names].include?(mode)
      x += 1 if x.dtype == Cumo::SFloat
      case mode
      when :relu then where(big, x, 0)
      else x
      end
    end
    assert_equal([[0, 7], [2, 3]], %i[relu other].map { |mode| kernel.call(OUTSIDE, mode:).to_a })
  end

  test "kernels work in eval and in irb, and so does the guard" do
    good = "Cumo.kernel { |x| y = x; repeat(2) { y *= x }; y }.call([3]).to_a"
    bad = "Cumo.kernel { |x|\nx > 0 ? x : 1 }.call([3])"
    assert_equal([27], binding.eval(good, "typed", 1))
    assert_raise_message(/\Atyped:2: Ruby cannot test/) { binding.eval(bad, "typed", 1) }

    irb = 'require "cumo"; require "irb"; ARGV.replace(%w[-f --noprompt --noverbose --nocolorize]); IRB.start'
    command = [{ "RUBYOPT" => nil, "BUNDLER_SETUP" => nil }, RbConfig.ruby, "-I#{__dir__}/../../lib", "-e", irb]
    output, = Open3.capture2e(*command, stdin_data: "#{good}\n#{bad}\n")
    assert_match(/^\[27\]$.*\(irb\):3: Ruby cannot test/m, output)
  end

  test "a method can be the block" do
    assert_equal([1, 1], Cumo.kernel(&Helpers.method(:positive?)).call(OUTSIDE).to_a)
    assert_refused(Helpers::PICK_LINE, "Ruby cannot test") { Cumo.kernel(&Helpers.method(:first)).call(1, 2, 3) }
  end

  data("an op that the dtype lacks" => [proc { |x| x & 1 }, "SFloat has no &"],
       "an unknown method" => [proc { |x| x.sum + 1 }, "sum is not supported"],
       "an unknown function" => [proc { |x| gamma(x) }, "gamma is neither"],
       "Math" => [proc { |x| Math.exp(x) }, "only a kernel's own functions"],
       "to_f" => [proc { |x| x.to_f + 1 }, "use cast_to"],
       "max of a list" => [proc { |x| [x, 1].max }, "use maximum"],
       "an array from outside" => [proc { |x| x * OUTSIDE }, "pass it as an argument"],
       "text" => [proc { |x| x * "2" }, "computes on numbers"],
       "a key" => [proc { |x| { true => 1 }.fetch(x > 0, x) }, "cannot look up"],
       "eql?" => [proc { |x| x.eql?(2) ? 1 : x }, "cannot look up"],
       "casts of halves" => [proc { |x| ([Cumo::HFloat, Cumo::BFloat] * 70).reduce(x, :cast_to) }, "too large"],
       "an object that a loop changes" => [proc { Box.new(0).then { |box| repeat(3) { box.bump } } }, "carry @value"],
       "rand" => [proc { |x| x * rand }, "drawn once"],
       "true & a condition" => [proc { |x| where(true & (x > 0), x, 0) }, "true and false are not"],
       "a number as a condition" => [proc { |x| where(x, 1, 0) }, "a condition is a comparison"],
       "complex to real" => [proc { |x| complex(x, 1).cast_to(Cumo::SFloat) }, "take real"],
       "no dtype" => [proc { |x| x.cast_to(Float) }, "not a dtype"],
       "a constant out of range" => [proc { |x| x.cast_to(Cumo::Int32) + (2**40) }, "does not fit in Int32"],
       "no result" => [proc { |x| [x, "y"] }, "must give a value"],
       "too long" => [proc { |x| 300.times.reduce(x) { |y, _| sin(y) } }, "too large: it has 301 instructions"],
       "a float bound" => [proc { |x| repeat(x) { x } }, "counts in single integers"],
       "a step of zero" => [proc { |x| repeat(3, step: 0) { x } }, "step must be positive"],
       "break" => [proc { |x| repeat(3) { break x } }, "use break_if"],
       "break_if alone" => [proc { |x| break_if x > 0 }, "belongs inside repeat"],
       "a list that a loop changes" => [proc { |x| [0].then { |sums| repeat(3) { sums[0] += 1 } || x } }, "carry sums"])
  test "a mistake in a block names its line" do |(block, cause)|
    assert_refused(block.source_location.last, cause) { Cumo.kernel(&block).call(*[OUTSIDE] * block.arity) }
  end

  test "a value cannot outlive its kernel" do
    kept = nil
    Cumo.kernel { |x| kept = x }.call(1)
    assert_refused(__LINE__, "already been traced") { kept + 1 }
    assert_refused(__LINE__, "belongs to another kernel") { Cumo.kernel { |x| x + kept }.call(1) }
  end

  data("shapes" => [proc { |y| store(y, arange(4) + arange(8), 1) }, 'shapes \[4\] and \[8\] do not broadcast'],
       "an extent" => [proc { |y| store(y, arange(5), 1) }, "power of two"],
       "a traced extent" => [proc { |y| store(y, arange(program_id), 1) }, "constant power of two"],
       "three axes" => [proc { |y| store(y, arange(2)[true, :new, :new], 1) }, "one or two extents"],
       "a subscript" => [proc { |y| store(y, arange(2)[0], 1) }, "takes true for each"],
       "an axis" => [proc { |y| store(y, 0, arange(2).sum(axis: 1)) }, "has no axis 1"],
       "float offsets" => [proc { |y| store(y, arange(2) * 0.5, 1) }, "offsets are integers"],
       "more values than offsets" => [proc { |y| store(y, 0, arange(2)) }, "offsets of shape"],
       "factors" => [proc { |y| store(y, 0, dot(zeros([2, 4]), zeros([2, 4])).sum) }, "dot takes tiles"],
       "a tile to break on" => [proc { |y| repeat(2) { break_if load(y, arange(2)) > 0 } }, "needs one condition"],
       "arithmetic on an array" => [proc { |y| load(y + 1, 0) }, "use load, store"],
       "an array from outside" => [proc { |y| store(y, 0, load(OUTSIDE, 0)) }, "one of the kernel's array"],
       "no store" => [proc { |y| load(y, 0) }, "stores nothing"])
  test "a mistake in a tile kernel names its line" do |(block, cause)|
    assert_refused(block.source_location.last, cause) { Cumo.tile_kernel(&block).call(OUTSIDE.dup, grid: 1) }
  end

  test "a mistake in a call names the call and the kernel" do
    kernel = Cumo.kernel { |x, y, scale:| x + (y * scale) }
    origin = "for the kernel at #{Regexp.escape(__FILE__)}:#{__LINE__ - 1}"
    assert_refused(__LINE__, "given 1, expected 2\\) #{origin}", ArgumentError) { kernel.call(1, scale: 1) }
    assert_refused(__LINE__, "missing constant scale:", ArgumentError) { kernel.call(1, 2) }
    assert_refused(__LINE__, "unknown constant shift:", ArgumentError) { kernel.call(1, 2, scale: 1, shift: 1) }
    assert_refused(__LINE__, "cannot be an array", ArgumentError) { kernel.call(1, 2, scale: OUTSIDE) }
    assert_refused(__LINE__, "argument y must be", TypeError) { kernel.call(1, "2", scale: 1) }
    assert_refused(__LINE__, "argument x must be", TypeError) { kernel.call(nil, 2, scale: 1) }
    error = assert_raise(Cumo::NArray::ShapeError) { kernel.call(OUTSIDE, [1, 2, 3], scale: 1) }
    assert_include(error.backtrace.grep(/#{__FILE__}/).first, ":#{__LINE__ - 1}:")
  end

  test "an Integer argument that does not fit the dtype that it meets raises, as with arrays" do
    x = Cumo::Int32[1]
    above = Cumo.kernel { |y, limit| y - limit > 0 }
    assert_refused(__LINE__, "limit, 1099511627776, does not fit in Int32", RangeError) { above.call(x, 2**40) }
    assert_equal([[0], [0]], [above.call(x, (2**31) - 1).to_a, above.call(Cumo::Int64[1], 2**40).to_a])
    total = Cumo.reduction_kernel(combine: :+, identity: 0) { |y, bias| y + bias }
    assert_refused(__LINE__, "does not fit", RangeError) { total.call(x, 2**40) }
    fill = Cumo.tile_kernel { |y, value| store(y, 0, value) }
    assert_refused(__LINE__, "does not fit", RangeError) { fill.call(x, 2**40, grid: 1) }
  end

  data("max" => [:max, -1, Cumo::UInt8], "min" => [:min, 1000, Cumo::Int8])
  test "an identity that the total cannot hold raises" do |(combine, identity, dtype)|
    assert_refused(__LINE__, "does not fit") { Cumo.reduction_kernel(combine:, identity:).call(dtype[1, 2]) }
  end

  test "a reduction's parts share the limit on constants" do
    long = proc { |x| 60.times.reduce(x) { |sum, k| sum + k } }
    kernel = Cumo.reduction_kernel(combine: :+, identity: 0, finish: long, &long)
    assert_refused(__LINE__ - 1, "its parts have 120 constants") { kernel.call(OUTSIDE) }
  end

  test "a tile kernel's arguments, grid and warps are checked" do
    kernel = Cumo.tile_kernel { |y| store(y, 0, 1) }
    assert_refused(__LINE__, "argument y must be", TypeError) { kernel.call([0], grid: 1) }
    assert_refused(__LINE__, "warps: is 1, 2", ArgumentError) { kernel.call(OUTSIDE.dup, grid: 1, warps: 3) }
    [-1, [], [1] * 4, [1, 65_536]].each { |grid| assert_raise(ArgumentError) { kernel.call(OUTSIDE.dup, grid:) } }
    [1.5, [[1]]].each { |grid| assert_raise(TypeError) { kernel.call(OUTSIDE.dup, grid:) } }
    assert_raise(ArgumentError) { kernel.autotune([]) }
    assert_raise(Cumo::KernelError) { Cumo.tile_kernel { |y, grid:| store(y, 0, grid) } }
  end

  test "no name and no constant of the user's reaches the source" do
    kernel = Cumo.tile_kernel { |asm, label:| store(asm, 0, label.size) }
    assert_no_match(/asm|evil/, kernel.source(OUTSIDE, label: "*/ evil(); /*"))
  end
end
