# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

class NumoBridgeTest < Test::Unit::TestCase
  include Layouts

  data(:dtype, Samples::DTYPES)
  test "arrays cross in both directions" do |data|
    LAYOUTS.each do |layout|
      numo, cumo = [Numo, Cumo].map { |xm| laid_out(xm, layout, data[:dtype], [9, 13]) }
      assert_instance_of(numo.class, cumo.to_numo)
      assert_equal(numo.to_a, cumo.to_numo.to_a)
      assert_same_value(numo, Cumo::NArray.cast(numo), layout)
    end
  end

  test "arrays without axes or elements, views of bits and objects cross too" do
    bits = sample(Numo, :Bit, [100])
    objects = Numo::RObject[[1, "a"], [2r, nil]]
    [Numo::Int16.cast(3), Numo::DFloat[], Numo::Bit.new(0, 3), bits[6..], objects, objects.transpose].each do |numo|
      back = Cumo::NArray.cast(numo).to_numo
      assert_equal([numo.class, numo.shape, numo.to_a.flatten], [back.class, back.shape, back.to_a.flatten])
    end
  end

  test "views that Numo cannot dump cross whole" do
    [Numo::RObject[[1, 2], [3, 4]][1, true], Numo::DFloat.new(5, 7).seq[1, 2, false]].each do |view|
      assert_equal(view.to_a, Cumo::NArray.cast(view).to_a)
    end
  end

  test "the byte order crosses in both directions" do
    assert_equal([1, 2], Cumo::Int32.cast(Numo::Int32[1, 2].to_network).to_host.to_a)
    assert_equal([1.5], Cumo::DFloat[1.5].to_network.to_numo.to_host.to_a)
  end

  test "asarray keeps a Numo array's dtype" do
    assert_instance_of(Cumo::SFloat, Cumo::NArray.asarray(Numo::SFloat[3]))
  end

  test "a Numo array can be an operand, an index or a source" do
    other = sample(Numo, :DFloat, [4, 4])
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [4, 4], seed: 1)
      [a + other, a.lt(other), a.dot(other), a[Numo::Int32[3, 0], true], a[other.gt(0)], xm::SFloat.cast(other),
       a.dup.store(other), xm::DFloat[other, other], xm::DFloat.cast(other) == other, a == other]
    end
  end

  test "the copies are independent" do
    numo = Numo::Int32[1, 2]
    cumo = Cumo::Int32.cast(numo)
    numo.fill(0)
    cumo.to_numo.fill(9)
    assert_equal([1, 2], cumo.to_a)
  end

  test "a copy makes no Ruby object for each element" do
    numo = Numo::DComplex.new(50_000).seq
    before = GC.stat(:total_allocated_objects)
    Cumo::DComplex.cast(numo).to_numo
    assert_operator(GC.stat(:total_allocated_objects) - before, :<, 1000)
  end

  test "unallocated arrays raise" do
    assert_raise(RuntimeError) { Cumo::Int8.new(2).to_numo }
    assert_raise(RuntimeError) { Cumo::Int8.cast(Numo::Int8.new(2)) }
  end

  test "Numo is loaded only by to_numo" do
    assert_equal([false, nil, Numo::Int8[1]], in_child("[Cumo::Int8[1] == :a, defined?(Numo), Cumo::Int8[1].to_numo]"))
  end

  data(:path, %w[cumo/narray cumo/narray/alt cumo/narray/extra])
  test "a renamed require loads Cumo" do |data|
    assert_equal("3", run_ruby("require #{data[:path].dump}; print Cumo::Int8[1, 2].sum").first)
  end
end
