# frozen_string_literal: true

require "ostruct"
require "set"
require_relative "../test_helper"

# A kernel gives what its block would give now, whatever state from outside the block reads.
# rubocop:disable-next Style/GlobalVars, Style/ClassVars, Style/OpenStructUse
class KernelStateTest < Test::Unit::TestCase
  Pair = Struct.new(:left, :right)
  RECORD = RUBY_VERSION >= "3.2" ? ::Data.define(:list) : Struct.new(:list)
  TABLE = [0] # rubocop:disable Style/MutableConstant
  ONE = Cumo::DFloat[1]

  # State that a block reaches through methods.
  class Settings
    class << self
      attr_accessor :level

      def shared = @@shared

      def shared=(value)
        @@shared = value
      end
    end

    attr_accessor :base

    def rate = @base.abs
    def scoped = self.class::SCOPED
    def lazy = @lazy ||= Settings.new.tap { |made| made.base = 0 }
    def mark = @mark = nil
    def marked = defined?(@mark) ? 3 : 2
    def bump = @base += 1
    def log(entry) = (@log ||= []) << entry
  end

  def self.redefine(holder, name, value)
    holder.send(:remove_const, name) if holder.const_defined?(name, false)
    holder.const_set(name, value)
  end

  def self.returning(name, value) = Module.new { define_method(name) { value } }
  def self.settings = Settings.new.tap { |made| made.base = 0 }

  # A block that multiplies by what `read` takes from the state, and a lambda that writes to the state.
  def self.state(make, read, write)
    -> { make.call.then { |own| [proc { |x| x * read.call(own) }, ->(n) { write.call(own, n) }] } }
  end

  FIRST = ->(all, n) { all[0] = n }
  BASE = ->(own, n) { own.base = n }
  NUMBERED = ->(own, n) { own.extend(returning(:"n#{n}", n)) }
  STATES = {
    "an array's element" => -> { Cumo::DFloat[0, 9].then { |w| [proc { |x| x * w[0] }, ->(n) { w[0] = n }] } },
    "an array's sum" => state(-> { Cumo::Int32[0, 0] }, :sum.to_proc, ->(w, n) { w[1..] = n }),
    "a large array" => state(-> { Cumo::SFloat.zeros(50_000) }, ->(w) { w[0] }, FIRST),
    "an array as an argument" => state(-> { Cumo::Int8[0] }, ->(w) { Cumo::DFloat.cast(w).mean }, FIRST),
    "an array's shape" => state(-> { Cumo::Int8.zeros(6) }, ->(w) { w.shape[0] }, ->(w, n) { w.reshape!(n, nil) }),
    "an array of objects" => state(-> { Cumo::RObject[0] }, ->(w) { w[0] }, FIRST),
    "a global" => -> { [proc { |x| x * $kernel_state }, ->(n) { $kernel_state = n }] },
    "a constant's contents" => -> { [proc { |x| x * TABLE.first }, ->(n) { TABLE[0] = n }] },
    "a constant" => -> { [proc { |x| x * LOOSE }, ->(n) { redefine(self, :LOOSE, n) }] },
    "a module's constant" => -> { [proc { |x| x * Settings::RATE }, ->(n) { redefine(Settings, :RATE, n) }] },
    "a class's own constant" => -> { [proc { |x| x * Settings.new.scoped }, ->(n) { redefine(Settings, :SCOPED, n) }] },
    "a class variable" => -> { [proc { |x| x * Settings.shared }, ->(n) { Settings.shared = n }] },
    "a class's attribute" => -> { [proc { |x| x * Settings.level }, ->(n) { Settings.level = n }] },
    "a method" => state(-> { settings }, :rate.to_proc, BASE),
    "an attribute by name" => state(-> { settings }, ->(own) { own.send(:base) }, BASE),
    "a kept object" => state(-> { settings }, ->(own) { own.lazy.rate }, ->(own, n) { own.lazy.base = n }),
    "a new method" => state(-> { settings }, :rate.to_proc, ->(own, n) { own.extend(returning(:rate, n)) }),
    "deep lists" => state(-> { [[[[[{}]]]]] }, ->(all) { all.flatten[0][:n] }, ->(all, n) { all.flatten[0][:n] = n }),
    "a list in itself" => state(-> { [0].tap { |all| all << all } }, ->(all) { all[1][0] }, FIRST),
    "a String" => state(-> { [+""].freeze }, ->(all) { all[0].size }, ->(all, n) { all[0].replace("a" * n) }),
    "a Hash's default" => state(-> { {} }, ->(all) { all[:rate] }, ->(all, n) { all.default = n }),
    "a Struct" => state(-> { Pair.new }, :left.to_proc, FIRST),
    "a Data" => state(-> { RECORD.new([0]) }, ->(own) { own.list[0] }, ->(own, n) { own.list[0] = n }),
    "an OpenStruct" => state(-> { OpenStruct.new }, :base.to_proc, BASE),
    "a Set" => state(-> { Set.new }, :sum.to_proc, ->(set, n) { set.replace([n]) }),
    "an Enumerator" => -> { [0].then { |all| [state(-> { all.each }, :sum.to_proc, nil).call[0], FIRST.curry[all]] } },
    "a Method" => state(-> { [0].method(:sum) }, :call.to_proc, ->(sum, n) { sum.receiver[0] = n }),
    "an array's Method" => state(-> { Cumo::Int32[0].method(:sum) }, :call.to_proc, ->(sum, n) { sum.receiver[0] = n }),
    "composed lambdas" => lambda {
      scale = 0
      both = ->(x) { x * scale } >> :abs.to_proc
      [proc { |x| both.call(x) }, ->(n) { scale = n }]
    },
    "a kernel on arrays" => lambda {
      scale = 0
      inner = Cumo.reduction_kernel(combine: :+, identity: 0) { |x| x * scale }
      [proc { |x| x * inner.call([1]) }, ->(n) { inner.call([scale = n]) }]
    },
    "a match's group" => -> { [proc { |x| x * $1.to_i }, ->(n) { n.to_s =~ /(\d)/ }] }, # rubocop:disable Style/PerlBackrefs
    "the last match" => -> { [proc { |x| x * Regexp.last_match(0).to_i }, ->(n) { n.to_s =~ /\d/ }] },
    "a match of its own" => state(-> { [0] }, ->(all) { (all[0].to_s =~ /\d/) && Regexp.last_match(0).to_i }, FIRST),
    "an object's methods" => state(-> { Object.new }, ->(own) { own.respond_to?(:n3) ? 3 : 2 }, NUMBERED),
    "a defined method" => state(-> { Object.new }, ->(own) { defined?(own.n3) ? 3 : 2 }, NUMBERED),
    "a defined attribute" => state(-> { settings }, :marked.to_proc, ->(own, n) { own.mark if n == 3 }),
    "being frozen" => state(-> { settings }, ->(own) { own.frozen? ? 3 : 2 }, ->(own, n) { own.freeze if n == 3 }),
    "a copy" => state(-> { settings }, ->(own) { own.dup.base }, BASE),
    "an attribute by reflection" => state(-> { settings }, ->(own) { own.instance_variable_get(:@base) }, BASE),
    "an array's attribute" => state(-> { Cumo::Int8[0] }, ->(w) { w.instance_variable_get(:@rate) },
                                    ->(w, n) { w.instance_variable_set(:@rate, n) }),
    "a thread's variable" => state(-> { Thread.current }, ->(own) { own[:rate] }, ->(own, n) { own[:rate] = n })
  }.freeze
  UNWATCHED = ["a large array", "an array of objects", "an Enumerator", "a kernel on arrays", "a thread's variable",
               "an object's methods", "a defined method", "an attribute by reflection", "an array's attribute",
               "a match of its own"].freeze

  data(STATES)
  test "a kernel follows what its block reads" do |state|
    block, set = state.call
    kernel = Cumo.kernel(&block)
    assert_equal([2, 2, 3, 3], [2, 2, 3, 3].map { |number| set.call(number).then { kernel.call(ONE)[0] } })
  end

  test "so do a reduction's parts and a tile kernel" do
    w = Cumo::Int32[2]
    total = Cumo.reduction_kernel(combine: :+, identity: 0, finish: ->(sum) { sum * w[0] })
    fill = Cumo.tile_kernel { |y| store(y, 0, w[0]) }
    y = Cumo::Int32[0]
    results = [2, 3].map { |number| (w[0] = number) && [total.call([1]), fill.call(y, grid: 1), y[0]].compact }
    assert_equal([[2, 2], [3, 3]], results)
  end

  test "an instance variable may be set only later" do
    kernel = Cumo.kernel { |x| x * (@late || 1) }
    assert_equal([1, 5], [kernel.call(ONE)[0], (@late = 5) && kernel.call(ONE)[0]])
  end

  def prepare = @prepared = @source
  def scale(x) = x * @factor

  test "a block and the methods of its self see each other's assignments" do
    @prepared = @factor = 1
    kernel = Cumo.kernel do |x|
      prepare
      @factor = @prepared * 10
      scale(x)
    end
    assert_equal([20, 30, 1], [2, 3].map { |number| (@source = number) && kernel.call(ONE)[0] } << @factor)
  end

  test "a block that takes from its state does so at each call" do
    queue = [1, 2, 3]
    random = Random.new(7)
    step = 0
    blocks = [proc { |x| x * queue.shift }, proc { |x| x * (step += 1) }, proc { |x| x * random.rand }]
    results = blocks.map { |block| Cumo.kernel(&block).then { |kernel| Array.new(3) { kernel.call(ONE)[0] } } }
    assert_equal([[1, 2, 3], [1, 2, 3], Random.new(7).then { |same| Array.new(3) { same.rand } }], results)
  end

  test "the clock is read at each call" do
    kernel = Cumo.kernel { |x| x * Time.now.to_f }
    kernel.call(ONE)
    assert_operator(Time.now.to_f, :<=, kernel.call(ONE)[0])
  end

  test "Ruby's own rand is refused wherever it is called" do
    draw = -> { rand }
    [proc { |x| x * Random.rand }, proc { |x| x * draw.call }].each do |block|
      assert_raise_message(/pass a random array/) { Cumo.kernel(&block).call(ONE) }
    end
  end

  data(STATES.except(*UNWATCHED))
  test "state that stays the same is not traced again" do |state|
    block, set = state.call
    set.call(2)
    traces = 0
    kernel = Cumo.kernel { |x| (traces += 1) && block.call(x) }
    3.times { kernel.call(ONE) }
    assert_equal(1, traces)
  end

  test "asking for a large array's class or size does not trace again" do
    large = Cumo::DFloat.zeros(50_000)
    traces = 0
    kernel = Cumo.kernel { |x| (traces += 1) && (large.is_a?(x.dtype) ? cast(x, large.class) * large.size : x) }
    assert_equal([[50_000] * 3, 1], [Array.new(3) { kernel.call(ONE)[0] }, traces])
  end

  test "numbers that Ruby finds equal are different constants" do
    captured = nil
    by_keyword = Cumo.kernel { |x, k:| x / [k].flatten.last }
    by_variable = Cumo.kernel { |x| x / [captured].flatten.last }
    infinities = [Float::INFINITY, -Float::INFINITY]
    [0.0, -0.0, [0.0], [-0.0], 2, 2.0].zip([*infinities, *infinities, 0, 0.5]) do |k, expected|
      captured = k
      assert_equal([expected] * 2, [by_keyword.call([1], k:)[0], by_variable.call([1])[0]])
    end
  end

  test "a complex zero's sign and a Hash's order count, and NaN is one constant" do
    traces = 0
    kernel = Cumo.kernel { |x, k:| (traces += 1) && (x / k.values.first.imag) }
    keys = [{ a: Complex(1, 0.0) }, { a: Complex(1, -0.0) }, { a: 1i, b: 2i }, { b: 2i, a: 1i }]
    assert_equal([Float::INFINITY, -Float::INFINITY, 1, 0.5], keys.map { |k| kernel.call(ONE, k:)[0] })
    3.times { kernel.call(ONE, k: { a: 1i, b: Float("1") * Float::NAN }) }
    assert_equal(5, traces)
  end

  test "a keyword that changes at each call is not kept for ever" do
    kept = ObjectSpace::WeakMap.new
    kernel = Cumo.kernel { |x, step:| step.call(x) }
    sums = Array.new(1200) { |number| kernel.call(ONE, step: ->(x) { x + number }.tap { kept[_1] = true })[0] }
    GC.start
    assert_equal([*1..1200], sums)
    assert_operator(kept.keys.size, :<, 600)
  end

  data("a constant's list" => proc { |x| repeat(3) { TABLE << 1 } || x },
       "a global" => proc { |x| ($kernel_rounds = 0).then { repeat(3) { $kernel_rounds += 1 } || x } },
       "a String" => proc { |x| (+"").then { |text| repeat(3) { text << "a" } || (x * text.size) } },
       "a Set" => proc { |x| Set.new.then { |seen| repeat(3) { seen << seen.size } || (x * seen.size) } },
       "a lambda's list" => proc { |x| [].then { |all| -> { all << 1 } }.then { |add| repeat(3) { add.call } || x } },
       "a list in an object" => proc { |x| Settings.new.then { |own| repeat(3) { own.log(1) } || x } },
       "an object in a list" => proc { |x| [settings].then { |all| repeat(3) { all[0].bump } || x } },
       "a class's attribute" => proc { |x| (Settings.level = 0).then { repeat(3) { Settings.level += 1 } || x } },
       "a new instance variable" => proc { |x| repeat(3) { (@rounds ||= []) << 1 } || x },
       "an array" => proc { |x| Cumo::Int32[0].then { |w| repeat(3) { w[0] += 1 } || (x * w[0]) } },
       "a generator" => proc { |x| Random.new(1).then { |random| repeat(3) { x += random.rand } || x } })
  test "repeat refuses a change that would happen once and not in each round" do |block|
    error = assert_raise(Cumo::KernelError) { Cumo.kernel(&block).call(ONE) }
    assert_match(/\A#{Regexp.escape(block.source_location.join(":"))}: repeat/, error.message)
  end

  test "a round may change what it makes itself, and keep a result for later" do
    own = Settings.new
    kernel = Cumo.kernel do |x|
      repeat(3) do
        counter = Settings.new.tap { |made| made.base = own.lazy.rate }
        x += [].push(counter.bump, counter.bump).sum
      end
      x
    end
    assert_equal([10], kernel.call(ONE).to_a)
  end
end
