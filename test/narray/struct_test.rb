# frozen_string_literal: true

require_relative "../test_helper"

class StructTest < Test::Unit::TestCase
  Particle = Cumo::Struct.new do
    int16 :id
    dfloat :place, [2]
  end
  Pair = Cumo::Struct.new do
    add_type Particle, :members, [2]
    add_type Cumo::Bit, :bound
  end
  VIEWS = {
    one: ->(a) { a[1, 2, 3] }, flat: ->(a) { a[[7, 0, 30]] }, plane: ->(a) { a[-1, false] },
    picked: ->(a) { a[[2, 0], :new, 1.., true] }, slice: ->(a) { a.slice(1, true, 2) },
    points: ->(a) { a.at([0, 2], [1, 3], [4, 0]) }, transposed: :transpose.to_proc,
    last_axes: ->(a) { a.transpose(-1, -2) }, swapped: ->(a) { a.swapaxes(0, -1) },
    expanded: ->(a) { a.expand_dims(-1) }, reversed: ->(a) { a.reverse(axis: -1) },
    diagonal: ->(a) { a.diagonal(1, [0, -1]) }, flattened: ->(a) { a.transpose.flatten },
    reshaped: ->(a) { a[1, false].reshape!(2, 10) }, none: ->(a) { a[0...0, true, true] }
  }.freeze

  def particles(*shape)
    Particle.new(*shape).tap { |a| [a.id, a.place].each(&:seq) }
  end

  test "a record class has Numo's layout" do
    assert_same_as_numo do |xm|
      record = xm::Struct.new do
        uint8 :a
        complex64 "b", [2, 3]
        add_type xm::Int16.new(3), :c
      end
      [record::ELEMENT_BIT_SIZE, record::DEFINITIONS.map { |name, type, *span| [name, type.shape, span] }]
    end
  end

  test "bad declarations are refused" do
    assert_raise(TypeError) { Cumo::Struct.new { add_type String, :a } }
    assert_raise(TypeError) { Cumo::Struct.new { int8 1 } }
    assert_raise(ArgumentError) { Cumo::Struct.new { 2.times { int8 :a } } }
    assert_raise(NameError) { Cumo::Struct.new("lower") }
    assert_raise(TypeError) { Particle.int8(:late) }
  end

  test "records come from lists and go back to them" do
    list = [[[1, [0.5, 1.5]], [2, [2.5, 3.5]]]]
    a = Particle.cast(list)
    assert_equal([[1, 2], list], [a.shape, a.to_a])
    assert_equal([2, [2.5, 3.5]], [a[0, 1].id, a[1].field(:place).to_a])
    assert_equal("#{Particle}#shape=[1,2]\n#{list}", a.inspect)
    assert_equal([[], [0]], [Particle.cast(list[0][0]).shape, Particle[].shape])
    assert_equal(list[0].reverse, Particle[a[1], a[0]].to_a)
  end

  data(:view, VIEWS.keys)
  test "a view selects the records that it selects of a plain array, and writes through" do |data|
    a = particles(3, 4, 5)
    plain = Cumo::Int16.new(3, 4, 5).seq
    view = VIEWS[data[:view]].call(a)
    ids = Cumo::Int16.cast(VIEWS[data[:view]].call(plain))
    assert_equal([ids.shape, ids.to_a], [view.shape, Cumo::Int16.cast(view.id).to_a])
    assert_equal(ids.flatten.to_a.flat_map { |id| [2.0 * id, (2.0 * id) + 1] }, view.place.flatten.to_a)
    view.place = -1
    assert_equal(ids.flatten.to_a.sort, a.place[false, 1].eq(-1).where.to_a)
  end

  test "stores broadcast, read their source first and change nothing when they fail" do
    a = particles(3)
    a[1..] = a[0..1]
    a[[[0]]] = [9, [8, 7]]
    expected = [[9, [8.0, 7.0]], [0, [0.0, 1.0]], [1, [2.0, 3.0]]]
    assert_equal(expected, a.to_a)
    assert_raise(Cumo::NArray::ShapeError) { a.store(particles(2)) }
    assert_raise(Cumo::NArray::ShapeError) { a[0] = [1, [2, 3], 4] }
    assert_raise(TypeError) { a[0] = [1, ["x", 3]] }
    assert_raise(Cumo::NArray::CastError) { a.store(Pair.new(3)) }
    assert_raise(NoMethodError) { a.mass }
    assert_raise(RuntimeError) { a.freeze.id.fill(0) }
    assert_equal([expected] * 2, Particle.new(2, 3).store(a).to_a)
  end

  test "records are joined along their own axes" do
    a = particles(2, 2)
    assert_equal(a.to_a.map { |row| row * 2 }, a.concatenate(a, axis: -1).to_a)
    assert_equal([*a.to_a, a.to_a[0]], Particle.concatenate([a, a[0, true]]).to_a)
  end

  test "records nest" do
    list = [[[[1, [2.0, 3.0]], [4, [5.0, 6.0]]], 1]]
    pairs = Pair.cast(list)
    assert_equal(list, pairs.to_a)
    pairs.members.id.inplace + 1 # rubocop:disable Lint/Void
    assert_equal([2, 5], pairs[0].members.id.to_a)
    assert_equal(pairs, Marshal.load(Marshal.dump(pairs)))
  end

  # Runs the step after each operation on a field, where another thread could run.
  def between_steps(step, &)
    names = %i[store store_together to_binary to_a]
    TracePoint.new(:c_return) { |event| step.call if names.include?(event.method_id) }.enable(&)
  end

  def numbers_in(records) = [records.id, records.place].flat_map { _1.to_a.flatten }.map(&:to_i).uniq

  test "records are read at one moment, whatever is written meanwhile" do
    a = Particle.zeros(3)
    count = 0
    copies = between_steps(-> { a.fill(count += 1) }) { [Marshal.dump(a), a.dup, a.to_a] }
    copies = [Marshal.load(copies[0]), copies[1], Particle.cast(copies[2])] # rubocop:disable Security/MarshalLoad
    assert_equal([1, 1, 1], copies.map { numbers_in(_1).size })
  end

  test "records are stored at one moment" do
    a = Particle.zeros(3)
    seen = []
    between_steps(-> { seen << numbers_in(a) }) { a.fill(7) }
    assert_equal([[0], [7]], seen.uniq)
  end

  test "records on another device than the current one are copied and read there" do
    needs_devices(2)
    a = Cumo::CUDA::Device.new(1).with { particles(20_000) }
    assert_equal(1, a.dup.device)
    assert_equal(particles(20_000).then { [_1.to_a, _1.to_binary] }, [a.to_a, a.to_binary])
  end

  test "the binary form packs each record's fields" do
    a = particles(2).reverse
    bytes = [1, 2, 3, 0, 0, 1].pack("sd2sd2")
    assert_equal([bytes, 36], [a.to_binary, a.byte_size])
    assert_equal(a, Particle.from_binary(bytes))
    assert_raise(ArgumentError) { a.store_binary(bytes.chop) }
    assert_raise(TypeError) { Cumo::Struct.new { add_type Cumo::RObject, :o }.new(1).store_binary("\0" * 8) }
  end
end
