# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/cuda_source"

class ElementwiseKernelTest < Test::Unit::TestCase
  include CudaSource

  ElementwiseKernel = Cumo::CUDA::ElementwiseKernel
  MIX = ElementwiseKernel.new("T x, T y", "T z", "z = x * y + x", name: "mix").freeze
  VIEWS = {
    whole: ->(a) { a }, misaligned: ->(a) { a.flatten[1..] }, rows: ->(a) { a[true, 1.., 0..7] },
    odd_rows: ->(a) { a[true, true, 1..5] }, stepped: ->(a) { a[true, true, (0..).step(3)] },
    reversed: :reverse.to_proc, transposed: :transpose.to_proc, indexed: ->(a) { a[[2, 0], true, true] }
  }.freeze

  def floats(*shape) = digits(Cumo::SFloat, *shape)

  test "the source compiles for every kind of parameter" do
    parameters = "T x, raw T table, complex64 z, Bit b, BFloat g, int8 n"
    operation = "y = b ? max(x, table[n]) : abs(tan(z) / 2) + g; atomicAdd(&c[i % c.size()], 1); z2 = pow(z, 2.5)"
    kernel = ElementwiseKernel.new(parameters, "T y, raw Int32 c, SComplex z2", operation)
    x = Cumo::HFloat.new(5, 7)
    assert_compiles(kernel.source(x[true, 1..], x, Cumo::SComplex.new(6), Cumo::Bit.new(5, 1), 1.5, 2))
  end

  test "one source serves many shapes, and only vast ones have 64-bit indices" do
    sources = [5, 1000, 2**31].map { |size| MIX.source(Cumo::UInt8.new(size), 1) }
    assert_equal([true, false], sources.each_cons(2).map { |first, second| first == second })
    assert_compiles(sources.last)
  end

  test "a bad definition raises" do
    { ["T x); evil(", "T y"] => /no parameter/, ["T _x", "T y"] => /no parameter/, ["T x,", "T y"] => /no parameter/,
      ["real x", "T y"] => /real is no type/, ["T x", "T x"] => /two parameters named x/, ["T i", "T y"] => /named i/,
      ["T x", ""] => /no output/ }.each do |parameters, message|
      assert_mistake(ArgumentError, message) { ElementwiseKernel.new(*parameters, "") }
    end
    assert_mistake(ArgumentError, /C identifier/) { ElementwiseKernel.new("", "T y", "", name: "a(){}") }
  end

  test "bad arguments raise" do
    x = floats(2, 3)
    assert_mistake(ArgumentError, /given 1, expected 2 or 3/) { MIX.call(x) }
    assert_mistake(TypeError, /T y must be a Cumo::SFloat .*not a Cumo::DFloat/) { MIX.call(x, Cumo::DFloat[1]) }
    [[Cumo::Int32[1], 0.5], [x, 1i], [x, nil], [x, [1]], [x, Cumo::RObject[1]], [x, x, 1], ["1", 1]].each do |arguments|
      assert_mistake(TypeError, /must be/) { MIX.call(*arguments) }
    end
    assert_mistake(Cumo::NArray::ShapeError, /x \[2, 3\], y \[2\]/) { MIX.call(x, floats(2)) }
    assert_mistake(Cumo::NArray::ShapeError, /z must have shape \[2, 3\]/) { MIX.call(x, 1, floats(3)) }
    assert_mistake(ArgumentError, /size: is for/) { MIX.call(x, x, size: 6) }
    assert_mistake(ArgumentError, /size:/) { ElementwiseKernel.new("raw T x", "T y", "").call(x) }
    assert_mistake(ArgumentError, /what U is/) { ElementwiseKernel.new("T x", "U y", "").call(x) }
    assert_mistake(ArgumentError, /same array/) { ElementwiseKernel.new("", "T y, T z", "").call(x, x) }
  end

  test "outputs that would lose each other's writes raise" do
    x = floats(8)
    pair = ElementwiseKernel.new("", "T y, T z", "y = 1; z = 2")
    assert_mistake(ArgumentError, /outputs y and z overlap/) { pair.call(x[..3], x[3..6]) }
    assert_mistake(ArgumentError, /outputs y and z overlap/) { pair.call(x[[0, 5]], x[4..5]) }
    assert_mistake(ArgumentError, /argument 3, which reaches an element twice/) { MIX.call(floats(3), 1, x[[1, 1, 2]]) }
    assert_equal(floats(8), x)
    assert_kind_of(String, pair.source(x[[0, 5]], x[[1, 4]]))
  end

  test "a number that does not fit its parameter raises" do
    { Int8: [128, -129], UInt8: [256, -1], Int16: [40_000], UInt32: [-1], UInt64: [-1], HFloat: [100_000, -7e4],
      BFloat: [1e39], SFloat: [1e39, 10**39], SComplex: [1e39, 1e39i] }.each do |dtype, numbers|
      numbers.each do |number|
        assert_mistake(RangeError, /does not fit .* #{dtype}/) { MIX.call(Cumo.const_get(dtype)[1], number) }
      end
    end
  end

  test "on the CPU a call points to Cumo.kernel" do
    omit_if(gpu?, "needs the CPU back end")
    assert_mistake(Cumo::CUDA::RuntimeError, /needs a GPU.*Cumo\.kernel/) { MIX.call(floats(3), 1) }
  end

  sub_test_case "on a GPU" do
    setup { needs_gpu }

    data(:dtype, %i[Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 HFloat BFloat SFloat DFloat SComplex DComplex])
    test "every dtype" do |data|
      dtype = Cumo.const_get(data[:dtype])
      result = MIX.call(digits(dtype, 5003), 3)
      assert_equal([dtype, Array.new(5003) { |i| i * 7 % 11 * 4 }], [result.class, result.to_a])
    end

    test "broadcasting takes one launch and no copy" do
      [[[37, 64], [64]], [[37, 3], [37, 1]], [[5, 1, 7], [3, 1]], [[1, 1], []], [[0, 3], [3]]].each do |shapes|
        x, y = shapes.map { |shape| Cumo::SFloat.new(shape).seq.evaluate }
        assert_equal(((x * y) + x).to_a, MIX.call(x, y).to_a)
        assert_stats({ launches: x.empty? ? 0 : 1 }) { MIX.call(x, y) }
      end
    end

    data(:view, VIEWS.keys)
    test "views as inputs and outputs" do |data|
      view = VIEWS[data[:view]]
      x = view.call(floats(3, 37, 12))
      actual, expected = Array.new(2) { floats(3, 37, 12) + 1 }
      output = view.call(actual)
      assert_same(output, MIX.call(x, output, output))
      view.call(expected).then { |part| part.store((x * part) + x) }
      assert_equal(expected, actual)
    end

    test "transposed matrices are not copied" do
      x, output = Array.new(2) { floats(3, 44, 37).evaluate.transpose(0, 2, 1) }
      y = floats(3, 37, 44).evaluate
      assert_stats({ launches: 2 }) { MIX.call(MIX.call(x, y), 1, output) }
      assert_equal(((x * y) + x) * 2, output)
    end

    test "an output that overlaps an input, or is pending in an expression, changes neither" do
      a = floats(90_000).evaluate
      earlier = a * 2
      MIX.call(a[0..-2], 1, a[1..])
      assert_equal([floats(90_000) * 2, earlier[0..-2]], [earlier, a[1..]])
    end

    test "several outputs, of which new ones start at 0 and given ones keep their values" do
      split = ElementwiseKernel.new("T x", "Bit odd, T rest", "if (x % 2 == 0) continue; odd = true; rest += half(x)",
                                    preamble: "__device__ T half(T x) { return x / BY; }", options: ["-DBY=2"])
      x = Cumo::Int32[4, 7, 9]
      assert_equal([[0, 1, 1], [0, 3, 4]], split.call(x).map(&:to_a))
      assert_equal([[1, 1, 1], [4, 10, 13]], split.call(x, Cumo::Bit[1, 0, 0], x).map(&:to_a))
    end

    test "raw arrays, the position and the size" do
      reverse = ElementwiseKernel.new("raw T x", "T y", "y = x[_ind.size() - 1 - i] + x.size()")
      x = floats(7, 5).transpose
      assert_equal(x.flatten.reverse + 35, reverse.call(x, size: 35))
      assert_equal(x.reverse + 35, reverse.call(x, x.dup.then { |own| own.store(0) }))
      count = ElementwiseKernel.new("int32 x", "raw uint32 bins", "atomicAdd(&bins[x], 1U)")
      assert_equal(digits(Cumo::Int32, 999).bincount, count.call(digits(Cumo::Int32, 999), Cumo::UInt32.new(11)))
    end

    test "an index outside a raw array raises, and touches nothing" do
      pick = ElementwiseKernel.new("Int64 at, raw T x", "T y", "y = x[at]", name: "pick")
      put = ElementwiseKernel.new("Int64 at", "raw T x", "x[at] = 7", name: "put")
      whole = Cumo::Int32.zeros(12)
      [4, -1, 2**40].each do |at|
        message = /, defined at #{__FILE__}:\d+, reaches index #{at} of x, which has 4 elements\z/
        assert_match(message, assert_raise(IndexError) { pick.call(Cumo::Int64[0, at], whole[4..7]).to_a }.message)
        assert_match(message, assert_raise(IndexError) { put.call(Cumo::Int64[3, at], whole[4..7]).to_a }.message)
      end
      assert_equal([0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0], whole.to_a)
    end

    test "the ends of a parameter's range fit" do
      second = ElementwiseKernel.new("T x, T y", "T z", "z = y")
      [[:Int8, -128], [:UInt8, 255], [:UInt64, (2**64) - 1], [:HFloat, 65_504], [:SFloat, -Float::INFINITY]]
        .each { |dtype, number| assert_equal([number], second.call(Cumo.const_get(dtype)[1], number).to_a) }
    end

    test "numbers alone choose the widest dtype" do
      assert_equal([2**41, 7.5], [MIX.call(2**40, 1), MIX.call(3, 1.5)].map(&:to_f))
    end

    test "complex functions agree with NMath" do
      z = (Cumo::DComplex.new(9).seq * (0.3 - 0.2i)) + 0.1
      names = %w[sqrt exp log sin cos tan sinh cosh tanh]
      outputs, operation = names.map { |name| ["T #{name}_z", "#{name}_z = #{name}(z)"] }.transpose
      names.zip(ElementwiseKernel.new("T z", outputs.join(","), operation.join(";")).call(z)) do |name, result|
        assert_operator((result - Cumo::NMath.send(name, z)).abs.max.to_f, :<, 1e-13)
      end
    end

    test "a compile error shows the line of the operation" do
      broken = ElementwiseKernel.new("T x", "T y", "y = x;\ny += missing")
      message = /_test.rb:#{__LINE__ - 1}, .*operation\(2\): error.*y \+= missing/m
      assert_mistake(Cumo::CUDA::CompileError, message) { broken.call(floats(3)) }
    end
  end
end
