# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

# The faults of pitfalls_test.rb that concern arguments and storage, on every dtype and kind of view.
class PitfallKindsTest < Test::Unit::TestCase
  include Layouts

  SHAPE = [3, 4].freeze
  READS = {
    to_a: :to_a.to_proc, element: ->(a) { a[0, 0] }, copy: ->(a) { a.dup.to_a }, compare: ->(a) { a.eq(1).to_a },
    mean: :mean.to_proc, each: ->(a) { a.each(&:itself) }, dump: ->(a) { Marshal.dump(a) },
    cast: ->(a) { Cumo::DComplex.zeros(SHAPE).store(a) }, join: ->(a) { a.concatenate(a).to_a }
  }.freeze
  WRITES = {
    fill: ->(a) { a.fill(1) }, store: ->(a) { a.store([[1]]) }, element: ->(a) { a[0, 0] = 1 },
    row: ->(a) { a[0, true] = 1 }, list: ->(a) { a[[0, 1]] = 1 }, mask: ->(a) { a[Cumo::Bit.ones(SHAPE)] = 1 },
    inplace: ->(a) { a.is_a?(Cumo::Bit) ? ~a.inplace : a.inplace + 1 }, map: ->(a) { a.inplace.map { 1 } }
  }.freeze

  def self.for_each_dtype(name, &body)
    data(:dtype, [*DTYPES, :RObject])
    test(name) { |data| instance_exec(Cumo.const_get(data[:dtype]), &body) }
  end

  def fresh(dtype, shape = SHAPE) = dtype.cast(sample(Cumo, dtype == Cumo::Bit ? :Bit : :UInt8, shape)).dup

  # Yields a new array and a view of it with the shape SHAPE, for each kind of view.
  def each_view(dtype)
    fresh(dtype).then { yield _1, _1.view }
    fresh(dtype).then { yield _1, _1.reverse }
    fresh(dtype, [4, 3]).then { yield _1, _1.transpose }
    fresh(dtype, [3, 9]).then { yield _1, _1[true, (1..7) % 2] }
    fresh(dtype).then { yield _1, _1[[2, 0, 1], true].reverse(1) }
  end

  def assert_refused(*errors, label: nil, &block)
    assert_raise(*errors, label.inspect, &block)
  end

  for_each_dtype "sizes that overflow raise at once" do |dtype|
    [[2**32, 2**32], [2**61], [2**21] * 3, [2**64], [-1]].each do |shape|
      assert_refused(ArgumentError, RangeError, label: shape) { dtype.new(*shape) }
      assert_refused(ArgumentError, RangeError, label: shape) { dtype.zeros(*shape) }
    end
  end

  for_each_dtype "impossible shapes raise and change nothing" do |dtype|
    shapes = [[0, nil], [nil, nil], [-3, -4], [5, nil], [(2**62) + 3, 4], [12, *[1] * 98]]
    each_view(dtype) do |_, view|
      before = view.to_a
      shapes.product(%i[reshape reshape!]).each do |shape, name|
        assert_raise_kind_of(StandardError, "#{name} #{shape}") { view.public_send(name, *shape) }
      end
      assert_equal([SHAPE, before], [view.shape, view.to_a])
    end
  end

  for_each_dtype "index arrays are checked before anything is read or written" do |dtype|
    wrong = [[0, 12], [-13], Cumo::Int8[0, 12], Cumo::Int32[-13], Cumo::Int64[2**32], Cumo::UInt32[(2**32) - 1]]
    each_view(dtype) do |base, view|
      before = base.to_a
      wrong.each do |index|
        assert_refused(IndexError, label: index) { view[index] }
        assert_refused(IndexError, label: index) { view[true, index] }
        assert_refused(IndexError, label: index) { view[index] = 1 }
      end
      assert_equal([before, [view[2, 3]]], [base.to_a, view[Cumo::Int32[-1]].to_a])
    end
  end

  for_each_dtype "steps that truncate to zero raise" do |dtype|
    each_view(dtype) do |_, view|
      [(0..2).step(0.5), 2.step(0, -0.5)].each do |steps|
        assert_raise_kind_of(StandardError) { view[steps] }
        assert_raise_kind_of(StandardError) { view[true, steps] = 1 }
      end
    end
  end

  for_each_dtype "views of views select what nested Arrays do" do |dtype|
    each_view(dtype) do |_, view|
      expected = view.to_a.map { |row| row.reverse.values_at(2, 0) }.reverse.transpose
      assert_equal(expected, view.reverse(1)[true, [2, 0]][2.step(0, -1), true].transpose.to_a)
    end
  end

  for_each_dtype "empty and 0-dimensional arrays work" do |dtype|
    [dtype[], dtype.zeros(0, 3), fresh(dtype)[true, 0...0].transpose, fresh(dtype)[[], true]].each do |empty|
      assert_equal([[], 0, empty.shape], [empty.to_a, empty.eq(1).count_true, empty.dup.shape])
      assert_raise(Cumo::NArray::ShapeError) { empty.mean }
    end
    assert_equal([[], [1], 1], dtype.cast(1).then { [_1.shape, _1.to_a, _1.extract] })
  end

  for_each_dtype "ragged rows are padded and cut" do |dtype|
    each_view(dtype) do |_, view|
      view.fill(1).store([dtype[1], dtype[0, 1, 0, 1, 1, 1], dtype[1, 1]])
      assert_equal([[1, 0, 0, 0], [0, 1, 0, 1], [1, 1, 0, 0]], view.to_a)
    end
  end

  for_each_dtype "nothing reads unallocated or freed data" do |dtype|
    READS.each do |name, read|
      assert_refused(RuntimeError, label: name) { read.call(dtype.new(*SHAPE)) } unless dtype == Cumo::RObject
      each_view(dtype) { |base, view| assert_refused(RuntimeError, label: name) { base.free && read.call(view) } }
    end
  end

  for_each_dtype "too few bytes, or no bytes, raise and change nothing" do |dtype|
    next if dtype == Cumo::RObject

    array = fresh(dtype)
    bytes = array.to_binary
    assert_raise(ArgumentError) { dtype.from_binary(bytes.chop, SHAPE) }
    [[bytes.chop], [bytes, 1], [bytes, -1], [bytes, 2**62]].each do |arguments|
      assert_refused(ArgumentError, RangeError, label: arguments) { array.store_binary(*arguments) }
    end
    [7, nil, [1]].each { |other| assert_raise(TypeError) { array.store_binary(other) } }
    assert_equal(bytes, array.to_binary)
  end

  for_each_dtype "malformed Marshal data raises and changes nothing" do |dtype|
    array = fresh(dtype)
    [[1, "2", 0, "abcd"], [1, [999], 0, "a"], [1, [-1], 0, ""], [1, [2], 0, 7], [1], nil].each do |dump|
      assert_raise_kind_of(StandardError, dump.inspect) { array.marshal_load(dump) }
    end
    assert_equal(fresh(dtype).to_a, array.to_a)
  end

  for_each_dtype "no text is parsed as code, or cut to fit a buffer" do |dtype|
    ["1 exit", "1 raise(IOError)", "1 Integer('2')"].each { |text| assert_raise(ArgumentError) { dtype.parse(text) } }
    pattern = "#{"x" * 5000}%s"
    each_view(dtype) { |_, view| assert_operator(view.format_to_a(pattern).flatten.map(&:size).min, :>, 5000) }
  end

  for_each_dtype "freeing an array in the middle of a call on it raises" do |dtype|
    [->(a, i) { a[[i]].to_a }, ->(a, i) { a[[i], true].to_a }, ->(a, i) { a.at([i], [0]).to_a }].each do |call|
      each_view(dtype) do |base, view|
        index = Object.new
        index.define_singleton_method(:to_int) { base.free.then { 0 } }
        assert_raise(RuntimeError) { call.call(view, index) }
      end
    end
  end

  for_each_dtype "a block that frees its array sees no stale memory" do |dtype|
    each_view(dtype) do |base, view|
      expected = view.to_a.flatten
      seen = []
      outcome { view.each { |x| (seen << x) && base.free && dtype.ones(base.shape).to_a } }
      assert_equal(expected.first(seen.size), seen)
    end
  end

  for_each_dtype "no write reaches a frozen array through a view" do |dtype|
    WRITES.each do |name, write|
      each_view(dtype) do |base, view|
        before = base.freeze.to_a
        assert_raise_kind_of(RuntimeError, name.inspect) { write.call(view) }
        assert_equal(before, base.to_a)
      end
    end
    assert_raise_kind_of(RuntimeError) { fresh(dtype).freeze.reshape!(12) }
  end

  # As in Numo, the views made from it are not frozen, and a store to a slice goes through one.
  for_each_dtype "a frozen view refuses direct writes" do |dtype|
    WRITES.slice(:fill, :store, :element).each do |name, write|
      each_view(dtype) { |_, view| assert_raise_kind_of(RuntimeError, name.inspect) { write.call(view.freeze) } }
    end
  end

  for_each_dtype "a write reads the operands that overlap it first" do |dtype|
    operator = dtype == Cumo::Bit ? :^ : :+
    each_view(dtype) do |_, view|
      expected = view.dup.public_send(operator, view.reverse.dup).to_a
      view.inplace.public_send(operator, view.reverse)
      assert_equal(expected, view.to_a)
      view[true, 1..3] = view[true, 0..2]
      assert_equal(expected.map { |row| row.values_at(0, 0, 1, 2) }, view.to_a)
    end
  end

  for_each_dtype "the last of many stores to one element wins" do |dtype|
    each_view(dtype) do |_, view|
      view.fill(0)[Cumo::Int32.new(9000).seq % 2] = dtype.cast(([1, 0] * 4499) + [0, 1])
      assert_equal([0, 1, 0, 0], view.to_a.first)
    end
  end

  for_each_dtype "views see a later write, and copies and results do not" do |dtype|
    each_view(dtype) do |base, view|
      base.fill(0)
      views = [view[0..1, true], view.flatten, view.transpose, view.expand_dims(0), view.diagonal, view[[1, 5]]]
      copies = [view.reshape(4, 3), view.dup, view.eq(1), view.concatenate(view), Cumo::DComplex.cast(view.dup)]
      base.fill(1)
      assert_empty(views.map(&:to_a).flatten.reject { _1 == 1 })
      assert_empty(copies.map(&:to_a).flatten.reject(&:zero?))
    end
  end

  for_each_dtype "a store that fails part way changes nothing" do |dtype|
    next if dtype == Cumo::RObject

    each_view(dtype) do |base, view|
      before = base.to_a
      assert_raise_kind_of(StandardError) { view.store([[1, 1, 1, 1], [1, "x"]]) }
      assert_equal(before, base.to_a)
    end
  end

  test "calls that raise leak nothing, whatever the dtype" do
    assert_operator(in_child(<<~RUBY), :<=, 10 * (2**20))
      #{DTYPES}.product([*1..100]) do |name, _|
        view = Cumo.const_get(name).ones(200_000).evaluate.reverse
        view.store([1, "x"]) rescue TypeError
        view[Cumo::Int32.new(5000).seq(199_000)] rescue IndexError
        view.dup.evaluate.concatenate([[1]]) rescue Cumo::NArray::ShapeError
      end
      GC.start
      Cumo::CUDA::MemoryPool.used_bytes
    RUBY
  end

  for_each_dtype "other threads read pending results" do |dtype|
    each_view(dtype) do |_, view|
      pending = view.eq(view.reverse)
      assert_equal([Thread.new { pending.to_a }.value], [view.dup.eq(view.reverse).to_a])
    end
  end
end
