# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

# The methods that compose from other array calls, against Numo on seeded shapes, values and views.
class ComposedTest < Test::Unit::TestCase
  include Layouts

  REARRANGEMENTS = {
    stacks: ->(a, xm) { %i[vstack hstack dstack column_stack].map { xm::NArray.public_send(_1, [a, a.reverse, a]) } },
    vector_stacks: ->(a, _) { %i[vstack hstack dstack column_stack].map { a.class.public_send(_1, [a.flatten] * 2) } },
    append: ->(a, _) { [a.append([1, 0]), a.append(a), a.append(a, axis: 0), a.append(a, axis: -1)] },
    split: ->(a, _) { [a.split(2), a.split(3, axis: -1), a.hsplit([1, -1]), a.vsplit([2, 9])] },
    each_over_axis: ->(a, _) { [a.each_over_axis.to_a, a.each_over_axis(-1).to_a] },
    tile: ->(a, _) { [a.tile, a.tile(3), a.tile(2, 1), a.tile(2, 1, 3, 2)] },
    repeat: ->(a, _) { [a.repeat(2), a.repeat(3, axis: 1), a.repeat(Array.new(a.shape[0]) { _1 % 3 }, axis: 0)] },
    delete: ->(a, _) { [a.delete(1), a.delete([0, 0, -1], 1), a.delete(1..2, 0), a.delete([])] },
    insert: ->(a, _) { [a.insert(-1, 1), a.insert([2, 0, 2], [1, 0, 0]), a.insert([1], a, axis: 0)] },
    insert_slice: ->(a, _) { [a.insert(1, a[true, 0, false], axis: 1), a.insert([0, 2], 1, axis: -1)] },
    rotations: ->(a, _) { [a.fliplr, a.flipud, *(-1..4).map { a.rot90(_1) }, a.rot90(1, [-1, 0])] },
    diag: ->(a, _) { [a.diag, a.diag(2), a.diag(-1)] },
    triangles: ->(a, _) { [-9, -1, 0, 2, 9].map { [a.triu(_1), a.tril(_1)] } },
    indices: ->(a, _) { (-2..2).map { [a.diag_indices(_1), a.triu_indices(_1), a.tril_indices(_1)] } }
  }.freeze

  ARITHMETIC = {
    trace: ->(a) { [a.trace, a.trace(1), a.trace(-1, [1, 0])] },
    inner: ->(a) { [a.inner(a), a.inner(a, axis: 0)] },
    outer: ->(a) { [a.outer(a), a.outer(a, axis: 0), a.outer([1, 2]), a.outer(2)] },
    kron: ->(a) { [a.kron(a), a.kron([1, 2]), a.flatten.kron(a), a.kron(2)] },
    angles: ->(a) { [a.deg2rad, a.rad2deg] },
    diff: ->(a) { [a.diff, a.diff(0), a.diff(2, axis: 0)] }
  }.freeze

  ERRORS = [
    ->(a) { a.split(1.0) }, ->(a) { a.split(0) }, ->(a) { a.dsplit(1) }, ->(a) { a.each_over_axis(2).to_a },
    ->(a) { a.tile(0) }, ->(a) { a.tile(1.0) }, ->(a) { a.repeat(0) }, ->(a) { a.repeat([1], axis: 0) },
    ->(a) { a.repeat([-1, 2], axis: 0) }, ->(a) { a.repeat(a[true, 0] - 1, axis: 0) }, ->(a) { a.delete(6) },
    ->(a) { a.insert(7, 0) }, ->(a) { a.insert([0, 1], [1, 2, 3]) }, ->(a) { a.append([1, 2, 3], axis: 0) },
    ->(a) { a.flatten.triu }, ->(a) { a.flatten.diag_indices }, ->(a) { a.flatten.fliplr }, ->(a) { a.trace(5) },
    ->(a) { a.freeze.tril! }, ->(a) { a.diff(3) }, ->(a) { a.diff(-1) }, ->(a) { a.outer([1, 2, 3], axis: 0) },
    ->(a) { a.percentile(101) }, ->(a) { a.class.new_like(1..2) }, ->(a) { a.class.asarray("1") }
  ].freeze

  # Numo gets a dense copy, because several of these methods misread its indexed views.
  def compare_layouts(dtypes, ranks: [2, 3], **options)
    random = Random.new(1)
    dtypes.product(LAYOUTS).each do |dtype, layout|
      shape = Array.new(ranks.sample(random: random)) { random.rand(3..6) }
      array = laid_out(Cumo, layout, dtype, shape, seed: random.rand(99), **options)
      assert_same_as_numo("#{dtype} #{layout} #{shape}", tolerance: tolerance_of(dtype).clamp(1e-11, 1)) do |xm|
        yield(xm == Cumo ? array : convert(Numo, array), xm)
      end
    end
  end

  REARRANGEMENTS.each { |name, body| test(name.to_s) { compare_layouts(%i[UInt8 Int32 DComplex], &body) } }
  ARITHMETIC.each { |name, body| test(name.to_s) { compare_layouts(%i[Int16 SFloat DComplex]) { |a, _| body[a] } } }

  test "bits and objects are rearranged as numbers are" do
    bits = sample(Cumo, :Bit, [4, 5])
    [bits, Cumo::RObject.cast(bits.to_a)].product(REARRANGEMENTS.except(:indices).to_a).each do |array, (name, body)|
      expected = body[Cumo::UInt8.cast(bits), Cumo].flatten
      actual = body[array, Cumo].flatten
      assert_equal(expected.map { [array.class, _1.to_a] }, actual.map { [_1.class, _1.to_a] }, name.to_s)
    end
  end

  test "objects are computed with as Numo's are" do
    assert_same_as_numo(tolerance: 1e-11) do |xm|
      a = xm::RObject[[1.5, 5, 2], [7, 3, 9], [0, 2, 2]]
      floats = xm::DFloat.cast(a.to_a)
      results = [*ARITHMETIC.values.map { _1[a] }, a.dot(a), floats.dot(a), a.dot(floats), floats.kron(a)]
      results.flatten.map { _1.is_a?(Numeric) ? _1 : [_1.is_a?(xm::RObject), _1.to_a] }
    end
  end

  test "bad arguments raise Numo's errors" do
    ERRORS.each_with_index do |body, i|
      assert_same_as_numo(i) { |xm| outcome { body[xm::Int32.new(2, 3).seq] } }
    end
  end

  test "percentiles" do
    compare_layouts(%i[UInt8 Int32 SFloat DFloat]) do |a, _|
      [0, 12.5, 50, 99, 100].map { |q| [a.percentile(q), a.percentile(q, axis: 0), a.percentile(q, axis: -1)] }
    end
  end

  test "a percentile spans a gap that its dtype cannot hold" do
    assert_equal([0.0], Cumo::Int8[[-100, 100]].percentile(50, axis: 1).to_a)
  end

  test "covariances" do
    compare_layouts(INEXACT, ranks: [2]) do |a, xm|
      counts = xm::Int32.new(a.shape[1]).seq(1)
      weights = a.abs.class.cast(counts.reverse) / 4
      [a.cov, a.cov(a), a.cov(ddof: 0), a[0, true].cov, a[0, true].cov(a[1, true]), a.cov(fweights: counts),
       a.cov(aweights: weights), a.cov(fweights: counts, aweights: weights, ddof: 2)]
    end
  end

  test "covariance takes integers, and weights in a list of the right size" do
    a = Cumo::Int32[[1, 5, 2], [7, 3, 9]]
    assert_same_value(Cumo::DFloat.cast(a).repeat([1, 2, 1], axis: 1).cov, a.cov(fweights: [1, 2, 1]), "", 1e-12)
    assert_raise(Cumo::NArray::ShapeError) { a.cov(fweights: [1, 2]) }
  end

  test "argsort gives positions along the axis" do
    a = Cumo::DFloat[[3, 1, 2], [0, 5, 1]]
    assert_equal([[[1, 2, 0], [0, 2, 1]], [[1, 0, 1], [0, 1, 0]]], [a.argsort.to_a, a.argsort(axis: 0).to_a])
    assert_equal(a.argsort.transpose, a.transpose.argsort(axis: 0))
  end

  test "triangles are cleared through a view, whatever they held" do
    a = Cumo::DFloat.new(2, 3).fill(Float::INFINITY)
    a[true, [2, 0]].triu!
    assert_equal([5], a.eq(0).where.to_a)
  end

  test "positions to insert at may be negative, and counts may be an array" do
    a = Cumo::Int32[1, 2, 3]
    assert_equal([8, 1, 2, 3, 7, 9], a.insert(Cumo::Int32[-1, -4, 3], [7, 8, 9]).to_a)
    assert_equal([2, 3, 3], a.repeat(Cumo::UInt8[0, 1, 2]).to_a)
  end

  test "empty parts keep their other extents" do
    a = Cumo::Int32.new(2, 3).seq
    none = a.delete(0..1, 0)
    results = [none, a.repeat([0, 0], axis: 0), a.split([0]).first, none.tile(2), none.triu, none.diag,
               none.insert(0, 1, axis: 0), a.insert([], 1, axis: 0)]
    assert_equal([[0, 3], [0, 3], [0, 3], [0, 6], [0, 3], [0, 3, 3], [1, 3], [2, 3]], results.map(&:shape))
  end

  test "an inplace flag does not let a copying method write" do
    a = Cumo::DFloat[[1, 2], [4, 8]].inplace!
    [a.diff, a.kron(2), a.outer(1), a.cov, a.percentile(9), a.percentile(9, axis: 0), a.argsort, a.triu, a.tile(2)]
      .grep(Cumo::NArray).each(&:evaluate)
    assert_equal([[1, 2], [4, 8]], a.to_a)
  end

  test "with compatible mode off, single numbers come as 0-d arrays" do
    a = Cumo::DFloat[1, 2, 4]
    calls = -> { [a.cov, a.percentile(75), a.inner(a), a.diag.trace, a.repeat([0, 2, 1]), a.insert([0, -1], 7)] }
    expected = calls.call.map { Cumo::NArray.cast(_1) }
    Cumo.disable_compatible_mode
    assert_same_value(expected, calls.call)
  ensure
    Cumo.enable_compatible_mode
  end

  test "polynomials start with the constant" do
    (NUMERIC + [:RObject]).each { |name| Cumo.const_get(name).then { assert_equal(_1[6, 17], _1[1, 2].poly(1, 2, 3)) } }
    assert_equal([[5, 5], [12, 24]], [Cumo::Int8[1, 2].poly(5).to_a, Cumo::Int8[1, 2].poly([10, 20], 2).to_a])
  end

  test "logarithmic sequences" do
    assert_same_value(Cumo::DFloat[[1, 2], [4, 8]], Cumo::DFloat.new(2, 2).logseq(0, 1, 2), "", 1e-14)
    assert_same_value(Cumo::SComplex[0.1, 1, 10], Cumo::SComplex.logspace(-1, 1, 3), "", 1e-6)
    assert_same_value(Cumo::DComplex[2**1i, 2**(1 + 1i)], Cumo::DComplex.new(2).logseq(1i, 1, 2), "", 1e-14)
  end

  test "dtypes and shapes are inferred as Numo's are" do
    assert_same_as_numo do |xm|
      [1, 1.5, [], [[1], [2, 2**40]], [1..3], xm::SFloat[1], [xm::Int8[1, 2], [3, 4i]]].map do |value|
        [xm::NArray.array_shape(value), xm::NArray.array_type(value).name[4..], xm::NArray.asarray(value),
         xm::NArray.new_like(value).fill(1), xm::UInt8.new_like(value).shape]
      end
    end
  end

  test "parse reads what Numo reads" do
    ["", "1 2", "1 -2;;3 4.5e1", "\n\n1 2\n  \n3 4\n\n\n", "1 2i 1-2.5i 0x1f", "010 1_0", "true false"].each do |text|
      assert_same_as_numo(text) { |xm| xm::NArray.parse(text) }
    end
    assert_same_as_numo { |xm| xm::SFloat.parse("1, 2|3, 4", split1d: ",", split2d: "|") }
  end

  test "parse reads fractions, and refuses a number that is not valid octal" do
    assert_same_as_numo { |xm| xm::NArray.parse("1/2r 010").to_a }
    assert_raise(ArgumentError) { Cumo::NArray.parse("08") }
  end

  test "parse runs no code" do
    ["1 exit", "1+1", "1/2", "raise", "1,2", "i", "\#{1}"].each do |text|
      assert_raise(ArgumentError, text) { Cumo::NArray.parse(text) }
    end
  end
end
