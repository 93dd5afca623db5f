# frozen_string_literal: true

require_relative "../test_helper"

# An argument of the wrong kind gets an error that names it, and never a NoMethodError.
# Runs in one configuration.
class BadArgumentsTest < Test::Unit::TestCase
  include Cumo

  RECORD = Cumo::Struct.new { int32 :a }

  def matrix = DFloat.eye(3)
  def frame = Cumo::DataFrame.new(a: [1, 2])

  def assert_refused(message, error = TypeError, &) = assert_match(message, assert_raise(error, &).message)

  data(:dtype, [:float64, "DFloat", nil, String, 8])
  test "cast_to takes a dtype's class" do |data|
    [matrix, Bit[1], RObject[1], RECORD.new(1)].each do |array|
      assert_refused(/a dtype must be a class such as Cumo::DFloat, not/) { array.cast_to(data[:dtype]) }
    end
  end

  test "the error shows a name or a class, but not the whole of a large value" do
    assert_refused(/not :float64\z/) { matrix.cast_to(:float64) }
    assert_refused(/not an instance of Array\z/) { matrix.cast_to([0] * 1000) }
  end

  data(:value, [:a, "1", [1], 0..1])
  test "orders, turns and diagonals are integers" do |data|
    value = data[:value]
    assert_refused(/n must be an Integer/) { matrix.diff(value) }
    assert_refused(/k must be an Integer/) { matrix.rot90(value) }
    assert_refused(/k must be an Integer/) { matrix.diag(value) }
    assert_refused(/k must be an Integer/) { matrix.diag_indices(value) }
    assert_refused(/m must be an Integer/) { NArray.diag_indices(value, 2) }
    assert_refused(/n must be an Integer/) { NArray.diag_indices(2, value) }
  end

  test "a whole Float, or an array of one element, serves as an integer" do
    [1.0, Int32.cast(1)].each { |k| assert_equal([[0, 5], [0, 0]], Int32[5].diag(k).to_a) }
  end

  data(:value, [true, :a, "ab"])
  test "arrays to join, and counts, are lists" do |data|
    %i[vstack hstack dstack column_stack].each do |name|
      assert_refused(/arrays must be a list/) { DFloat.public_send(name, data[:value]) }
    end
    assert_refused(/arrays must be a list/) { RECORD.concatenate(data[:value]) }
    assert_refused(/arrays must be a list/) { RObject.concatenate(data[:value]) }
    assert_refused(/counts must be a list/) { matrix.repeat(data[:value]) }
  end

  data(:value, [:a, 1, [1]])
  test "text and bytes are Strings" do |data|
    assert_refused(/text must be a String/) { NArray.parse(data[:value]) }
    assert_refused(/pattern must be a String/) { matrix.format(data[:value]) }
    assert_refused(/bytes must be a String/) { RECORD.from_binary(data[:value]) }
    assert_refused(/a dump must be a String or an IO/) { Cumo.load_numo(data[:value]) }
  end

  test "a class that is no dtype says so" do
    assert_refused(/Cumo::NArray is not a dtype/) { NArray.byte_size }
    assert_refused(/Cumo::NArray is not a dtype/) { NArray.upcast(DFloat) }
    %i[zeros ones].each { |name| assert_refused(/has no fields/) { Cumo::Struct.public_send(name) } }
    assert_refused(/has no fields/) { Cumo::Struct.from_binary("") }
  end

  data(:value, [nil, :a, 1])
  test "a frame's changes are Hashes" do |data|
    assert_refused(/changes must be a Hash/) { frame.rename(data[:value]) }
    assert_refused(/columns must be a Hash/) { frame.assign(data[:value]) }
    assert_refused(/outputs must be a Hash/) { frame.group_by(:a).aggregate(data[:value]) }
  end

  test "the options of files and loaders are checked" do
    assert_refused(/format must be a Symbol or a String/) { Cumo::DataFrame.load("a.csv", format: 1) }
    assert_refused(/max_bytes must be a real number/) { Cumo.load("#{__dir__}/../fixtures/arrays.npz", max_bytes: 1i) }
    assert_refused(/endless/, RangeError) { Cumo.loadtxt(__FILE__, comments: ["#"].cycle) }
    assert_refused(/endless/, RangeError) { Cumo::Data::Loader.new(Int32[1], batch_size: 1, classes: [1].cycle) }
    assert_refused(/endless/, RangeError) { Cumo::Data.normalize(mean: [1].cycle, std: 1) }
  end

  test "an operand may promote to a dtype that lacks the operation" do
    %i[& | ^ << >>].each { |name| assert_refused(/combine as Cumo::DFloat/) { Int32[1].public_send(name, 1.5) } }
    %i[< >= % divmod].each { |name| assert_refused(/combine as Cumo::DComplex/) { DFloat[1].public_send(name, 1i) } }
    assert_refused(/DComplex, which has no erf/) { NMath.erf(1i) }
    assert_refused(/RObject, which has no copysign/) { DFloat[1].copysign(RObject[1]) }
    assert_raise(NoMethodError) { DFloat[1] & 1 }
  end

  data(:value, [nil, :a, [1.0]])
  test "functions that hand on to an array need one" do |data|
    assert_refused(/what is masked must be an array/) { Bit[1].mask(data[:value]) }
    assert_refused(/a must be an array/) { Cumo::Linalg && Cumo::Blas.gemm(data[:value], matrix) }
    [data[:value], Int32[1]].product(%i[conv max_pool batch_norm]) do |x, name|
      assert_refused(/x must be an array of real floats/) { CUDA::CUDNN.public_send(name, x, matrix) }
    end
  end

  test "a range or a complex number is no real number" do
    assert_refused(/eps must be a number/, ArgumentError) { matrix.batch_norm([1, 1, 1], [0, 0, 0], eps: 0..1) }
    assert_refused(/one or two different axes/, ArgumentError) { Cumo::Linalg.norm(matrix, axis: [Complex(1, 0)]) }
  end

  test "a compiler's options are a list" do
    assert_refused(/options must be a list/) { CUDA::Compiler.new.compile_with_cache("", options: "-G", arch: 90) }
  end

  test "records equal no array of numbers" do
    [Bit[0], Int32[0], RObject[0]].each { |array| assert_false(array == RECORD.new(1)) }
  end

  data(:method, %i[allocate dup free])
  test "an array that was never initialised says so" do |data|
    [RObject, RECORD].each do |dtype|
      assert_refused(/never initialised/, RuntimeError) { dtype.allocate.public_send(data[:method]) }
    end
  end

  test "a BasicObject has no MemoryView" do
    assert_refused(/BasicObject gives no MemoryView/) { Cumo.from_memory_view(BasicObject.new) }
  end
end
