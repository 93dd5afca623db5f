# frozen_string_literal: true

require_relative "../test_helper"

class RObjectTest < Test::Unit::TestCase
  RObject = Cumo::RObject
  VIEWS = {
    whole: ->(a) { a },
    transposed: :transpose.to_proc,
    reversed: ->(a) { a.reverse(axis: [0, -1]) },
    picked: ->(a) { a[[2, 0], true, (0..) % 2] },
    plane: ->(a) { a[1, false] },
    diagonal: ->(a) { a.diagonal(1) },
    masked: ->(a) { a[a.gt(0)] }
  }.freeze

  def sample(xm, shape, seed)
    random = Random.new(seed)
    values = Array.new(shape.reduce(1, :*)) do
      number = random.rand(1..9) * [1, -1].sample(random: random)
      [number, number.quo(4), number / 4.0, number + (2**70)].sample(random: random)
    end
    xm::RObject.cast(values).reshape(*shape)
  end

  # Text tells 1 from 1.0 and from 1r.
  def described(value)
    case value
    when Numo::NArray, Cumo::NArray then [value.class.name[/\w+\z/], value.shape, value.to_a.inspect]
    when Array then value.map { |part| described(part) }
    else value.inspect.sub(/[CN]umo::/, "")
    end
  end

  def assert_like_numo(label = nil)
    expected = described(outcome { yield Numo })
    assert_equal(expected, described(outcome { yield Cumo }), label.to_s)
  end

  data(:view, VIEWS.keys)
  test "elementwise methods broadcast as Numo's do" do |data|
    %i[+ - * / % eq ne gt ge lt le nearly_eq].each_with_index do |name, seed|
      assert_like_numo(name) do |xm|
        a = VIEWS[data[:view]].call(sample(xm, [3, 4, 5], seed))
        [3, 0.5, sample(xm, a.shape.last(1), seed + 50), xm::Int16.new(a.shape).seq(1)].map { |b| a.send(name, b) }
      end
    end
    %i[-@ abs square sign floor ceil round trunc isnan isinf isfinite inspect format_to_a].each do |name|
      assert_like_numo(name) { |xm| VIEWS[data[:view]].call(sample(xm, [3, 4, 5], 1)).send(name) }
    end
  end

  data(:view, VIEWS.keys)
  test "reductions and scans give Numo's answers" do |data|
    names = %i[sum prod mean var stddev rms min max minmax ptp argmin argmax min_index max_index cumsum cumprod]
    names.product([{}, { axis: 0 }, { axis: -1 }, { axis: 5 }]).each_with_index do |(name, options), seed|
      assert_like_numo([name, options]) do |xm|
        VIEWS[data[:view]].call(sample(xm, [3, 4, 5], seed)).dup.send(name, **options)
      end
    end
  end

  data(:view, VIEWS.keys)
  test "views write through" do |data|
    assert_like_numo do |xm|
      a = sample(xm, [3, 4, 5], 2)
      view = VIEWS[data[:view]].call(a)
      view.inplace * 3 # rubocop:disable Lint/Void
      view[-1] = "last"
      view[0..1] = [:first]
      a
    end
  end

  test "products mix with other dtypes on either side" do
    assert_like_numo do |xm|
      a = sample(xm, [3, 3], 3)
      b = xm::DFloat.new(3, 3).seq
      [a.dot(a), a.dot(b), b.dot(a), b + a, a.mulsum(b, axis: 0, keepdims: true), a[true, :sum].sum]
    end
  end

  test "Marshal's data is Numo's, and a view dumps its own elements" do
    assert_like_numo { |xm| sample(xm, [2, 3], 4).transpose.marshal_dump }
    assert_equal([1, [2], 0, [2, 3]], RObject.new(2, 2).seq[1, true].marshal_dump)
  end

  test "complex and Numo arrays give their elements" do
    assert_equal([1 + 2i, 3 + 0i], RObject.cast(Cumo::DComplex[1 + 2i, 3]).to_a)
    assert_equal([[1, 2], ["a", 0]], RObject[Numo::Int32[1, 2], ["a"]].to_a)
  end

  test "operators that Numo gets wrong are Ruby's" do
    a = RObject[-7, 2**70]
    assert_equal([-343, 2**210], (a**3).to_a)
    assert_equal([[-4, 2**69], [1, 0]], a.divmod(2).map(&:to_a))
    assert_equal([[1, 0], [-7, (2**70) + 1], [-8, (2**70) + 1], [6, ~(2**70)]], [a & 1, a | 1, a ^ 1, ~a].map(&:to_a))
    assert_equal([3r / 2, 0.25], RObject[2r / 3, 4.0].reciprocal.to_a)
    assert_equal([Complex(1r / 2, 1)], (Complex(1, 2) / RObject[2]).to_a)
    assert_equal([6, 17r], RObject[1, 2r].poly(1, 2, 3).to_a)
  end

  test "an element may be an Array" do
    pairs = RObject[1, 2].map { |x| [x, x] }
    assert_equal([[2, 2], [1, 1]], pairs.reverse.dup.to_a)
    assert_equal([[[1, 1], [2, 2]], [3, 0]], RObject[pairs, [3]].to_a)
    assert_equal([[1, 1], [2, 2], [1, 1]], pairs.concatenate(pairs[0..0]).to_a)
    assert_equal(pairs, Marshal.load(Marshal.dump(pairs)))
  end

  test "a write reads its source first, and one that fails changes nothing" do
    a = RObject[1, 2, 3, nil]
    a[1..] = a[0..-2]
    assert_equal([1, 1, 2, 3], a.to_a)
    assert_raise(ZeroDivisionError) { a.inplace / [2, 2, 2, 0] }
    assert_raise(Cumo::NArray::ShapeError) { a[0] = [5, 6] }
    assert_raise(Cumo::NArray::OperationError) { a.inplace.clip([2, 2, 2, 9], 5) }
    assert_equal([1, 1, 2, 3], a.to_a)
  end

  test "a frozen array refuses writes, also through its views" do
    a = RObject[1, 2]
    view = a[0..]
    a.freeze
    [-> { a[0] = 1 }, -> { view.fill(0) }, -> { a.inplace + 1 }, -> { a.free }, -> { a.reshape!(2, 1) }]
      .each { |write| assert_raise(RuntimeError, &write) }
    assert_equal([[0, 0], [1, 2]], [a.dup.fill(0).to_a, a.clone.to_a])
  end

  test "freeing makes the views unreadable until the next write" do
    a = RObject["a", "b", "c"]
    view = a[1..]
    assert_equal([false, true, false], [view.free, a.free, a.free])
    assert_raise(RuntimeError) { view.to_a }
    view[0] = "d"
    assert_equal([nil, "d", nil], a.to_a)
  end

  test "bytes are never taken for objects" do
    assert_raise(TypeError) { RObject.new(1).store_binary("\0" * 8) }
    assert_raise(TypeError) { RObject.from_string("\0" * 8) }
    assert_raise(NoMethodError) { RObject.from_binary("\0" * 8) }
    assert_raise(NoMethodError) { RObject[1].to_binary }
    assert_raise(ArgumentError) { RObject.allocate.marshal_load([1, [1], 0, "\0" * 8]) }
    assert_raise(ArgumentError) { RObject.allocate.marshal_load([1, [3], 0, [1, 2]]) }
  end

  test "long text is formatted whole" do
    [99, 4096].each { |length| assert_equal(["x" * length], RObject["x" * length].format.to_a) }
  end

  test "a list of RObjects stays RObject unless a dtype is named" do
    assert_like_numo { |xm| xm::NArray[xm::RObject[1, 2], xm::RObject[3, 4]].class }
    assert_equal([[1, 2], [3, 4]], Cumo::Int32[RObject[1, 2], RObject[3, 4]].to_a)
  end

  test "each object becomes one number, or the cast raises" do
    assert_equal([1, 2], Cumo::Int32[RObject.cast(1), RObject.cast(2)].to_a)
    assert_raise(TypeError) { Cumo::Int32.cast(RObject[1, 2].fill(7..8)) }
  end

  test "lists that hold themselves or never end are refused" do
    assert_raise(ArgumentError) { RObject.cast([].tap { |list| list << list }) }
    assert_raise(RangeError) { RObject.cast(1..) }
  end

  test "a view keeps its objects through collection and compaction" do
    begin
      GC.stress = true
      view = RObject[+"a"][[0, 0]]
    ensure
      GC.stress = false
    end
    GC.compact if GC.respond_to?(:compact)
    assert_equal(%w[a a], view.to_a)
  end

  test "work on a large array's own elements launches nothing" do
    needs_fusion
    a = RObject.new(100, 100).seq
    before = Cumo.stats[:launches]
    a[3, 4] = (a * a)[5, 6] + a.sum
    assert_equal(before, Cumo.stats[:launches])
  end
end
