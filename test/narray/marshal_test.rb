# frozen_string_literal: true

require "stringio"
require_relative "../test_helper"
require_relative "../support/layouts"
require_relative "../support/marshal_sample"

# rubocop:disable-next Security/MarshalLoad
class MarshalTest < Test::Unit::TestCase
  include Layouts

  Record = Struct.new(:weights)
  Tag = Module.new

  class List < Array
  end

  class Model
    attr_accessor :weights
  end

  # Subclasses whose constructors have parameters of their own.
  module Labelled
    def initialize(label, *arguments, **options)
      @label = label
      super(*arguments, **options)
    end
  end
  SUBCLASSES = %i[DFloat Int16 SComplex HFloat BFloat Bit RObject].to_h do |name|
    [name, const_set(:"My#{name}", Class.new(Cumo.const_get(name)).include(Labelled))]
  end
  MyCSR = Class.new(Cumo::Sparse::CSR).include(Labelled)
  MyCOO = Class.new(Cumo::Sparse::COO).include(Labelled)
  MyGenerator = Class.new(Cumo::Random::Generator).include(Labelled)

  def fixture(name) = File.join(__dir__, "../fixtures", "#{name}.marshal")

  def assert_sample(loaded)
    expected = MarshalSample.build(Numo)
    assert_same_value(expected.except(:objects), loaded)
    assert_equal([Cumo::RObject, expected[:objects].to_a], [loaded[:objects].class, loaded[:objects].to_a])
  end

  data(:dtype, Samples::NUMERIC)
  test "a dump is Numo's but for the class name" do |data|
    LAYOUTS.each do |layout|
      numo, cumo = [Numo, Cumo].map { |xm| laid_out(xm, layout, data[:dtype], [5, 7]) }
      assert_equal(Marshal.dump(numo).sub("Numo", "Cumo"), Marshal.dump(cumo), layout.to_s)
      assert_same_value(numo, Marshal.load(Marshal.dump(cumo)))
      assert_same_value(numo, Cumo.load_numo(Marshal.dump(numo)))
    end
  end

  test "a view of bits dumps its own bits" do
    bits = sample(Cumo, :Bit, [77])
    [6.., 64..70, 76.step(0, -3)].each do |range|
      assert_equal(bits[range].to_a, Marshal.load(Marshal.dump(bits[range])).to_a)
    end
  end

  data(:dtype, %i[Int16 UInt64 SFloat DComplex])
  test "a swapped array loads in the host's order" do |data|
    assert_same_as_numo do |xm|
      swapped = sample(xm, data[:dtype], [3, 4]).swap_byte
      loaded = Marshal.load(Marshal.dump(swapped))
      [swapped.marshal_dump, loaded, loaded.byte_swapped?]
    end
  end

  test "the stored dumps still load, and Cumo still writes the same" do
    assert_sample(Marshal.load(File.binread(fixture("cumo"))))
    assert_sample(File.open(fixture("numo"), "rb") { |file| Cumo.load_numo(file) })
    assert_equal(File.binread(fixture("cumo")), Marshal.dump(MarshalSample.build(Cumo)))
  end

  test "loading Numo's dump does not need Numo" do
    loaded, numo = in_child("[Cumo.load_numo(File.binread(#{fixture("numo").dump})), defined?(Numo)]")
    assert_sample(loaded)
    assert_nil(numo)
  end

  test "Numo's arrays and classes are found inside any object, and shared ones stay shared" do
    weights = Numo::SFloat[1, 2]
    model = Model.new.extend(Tag).tap { |object| object.weights = weights }
    source = [model, Record.new(weights), List[weights], Hash.new(weights), Numo::Int8, Numo]
    model, record, list, hash, *modules = Cumo.load_numo(Marshal.dump(source))
    assert_same_value(weights, model.weights)
    [record.weights, list.first, hash.default].each { |array| assert_same(model.weights, array) }
    assert_equal([Cumo::Int8, Cumo], modules)
  end

  test "everything else in a dump of Numo's is left alone" do
    inner = Marshal.dump(Numo::Int8[1])
    others = [inner, "Numo::Int8", :"Numo::Int32", :größe, :größe, /Numo/i, nil, true, false, 1.5, 1..2, 2r, 3i,
              Time.at(5), "x" * 70_000, 0, 122, 123, -123, -124, -257, 2**29, -(2**30), 2**90, -(2**64)]
    *loaded, bytes = Cumo.load_numo(Marshal.dump([*others, Numo::UInt8.from_binary(inner)]))
    assert_equal(others, loaded)
    assert_equal([Cumo::UInt8, inner], [bytes.class, bytes.to_binary.b])
  end

  test "a stream of dumps is read one dump at a time" do
    stream = StringIO.new(Marshal.dump(Numo::Int8[1]) + Marshal.dump(Numo::DFloat[2]))
    assert_same_value([Numo::Int8[1], Numo::DFloat[2]], Array.new(2) { Cumo.load_numo(stream) })
  end

  test "a truncated or foreign dump raises" do
    dump = File.binread(fixture("numo"))
    0.step(dump.size - 1, 7) { |length| assert_raise(ArgumentError) { Cumo.load_numo(dump[0, length]) } }
    assert_raise(TypeError) { Cumo.load_numo("weights") }
    ["\x04\b?", "\x04\bU0", "\x04\bU;\x06", "\x04\b\"\xFA"].each do |bytes|
      assert_raise(ArgumentError) { Cumo.load_numo(bytes) }
    end
  end

  test "malformed marshal data raises and changes nothing" do
    shapes = ["2", 2, nil, [nil], [2.0], [-1], [-2, -1], [3], [2**40], [2**32, 2**32], [2**70]]
    malformed = [nil, "abcd", [], [1, [2], 0], [1, [2], 0, "abcd", 0], [2, [2], 0, "abcd"], [1, [2], nil, "abcd"],
                 [1, [2], 0, [1, 2]], [1, [2], 0, nil], *shapes.map { |shape| [1, shape, 0, "abcd"] }]
    array = Cumo::Int16[7]
    malformed.each { |data| assert_raise(ArgumentError, data.inspect) { array.marshal_load(data) } }
    assert_raise_kind_of(StandardError) { array.marshal_load([1, [1] * 99, 0, "ab"]) }
    assert_equal([7], array.to_a)
  end

  test "bytes are never taken for objects" do
    ["\0" * 16, [1], [1, 2, 3]].each do |elements|
      assert_raise(ArgumentError) { Cumo::RObject.allocate.marshal_load([1, [2], 0, elements]) }
    end
  end

  test "an unallocated array cannot be dumped, nor a frozen one loaded" do
    assert_raise(RuntimeError) { Marshal.dump(Cumo::Int16.new(2)) }
    assert_raise(FrozenError) { Cumo::Int16[1].freeze.marshal_load([1, [1], 0, "ab"]) }
  end

  data(:dtype, SUBCLASSES.keys)
  test "an array of a subclass loads and copies as one" do |data|
    arrays = [[2, 3], [], [0, 2]].map { |shape| SUBCLASSES[data[:dtype]].new(:label, shape) }
    arrays.reject(&:empty?).each { |array| array.fill(1) }
    arrays.each do |array|
      [Marshal.load(Marshal.dump(array)), array.dup].each do |copy|
        assert_equal([array.class, array.shape, array.to_a], [copy.class, copy.shape, copy.to_a])
      end
    end
  end

  test "a subclass loads swapped bytes in the host's order" do
    assert_equal([1, 2], MyInt16.allocate.marshal_load(Cumo::Int16[1, 2].swap_byte.marshal_dump).to_a)
  end

  test "subclasses of sparse matrices and of the generator load" do
    { MyCSR => [0, 1], MyCOO => [0] }.each do |format, rows|
      matrix = format.new(:label, rows, [1], [2.0], shape: [1, 2])
      assert_equal([format, matrix], Marshal.load(Marshal.dump(matrix)).then { [_1.class, _1] })
    end
    generator = MyGenerator.new(:label, seed: 3)
    assert_equal(Marshal.load(Marshal.dump(generator)).random, generator.random)
  end
end
