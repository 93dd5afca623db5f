# frozen_string_literal: true

module Bench
  # Single calls. Each method makes its operands and gives the block to time. Those that Python peers run have a twin
  # of the same name in python/calls.py.
  class Calls
    LOOP_LENGTH = 1000

    def initialize(inputs)
      @inputs = inputs
      @xm = inputs.xm
    end

    def ones = given(@xm::Int32, @inputs.size) { |int32, n| proc { int32.ones(n) * 2 } }
    def zeros = given(@xm::SFloat, @inputs.size) { |sfloat, n| proc { sfloat.zeros(n) } }
    def sequence = given(@xm::SFloat, @inputs.size) { |sfloat, n| proc { sfloat.new(n).seq } }

    def expression = vectors { |a, b, c| proc { (((a * b) + c) * 2) - (a / 3) } }
    def add = vectors { |a, b| proc { a + b } }
    def scale = vectors { |a| proc { a * 2 } }
    def copy = vectors { |a| proc { a.dup } }
    def in_place = given(own_vector) { |a| proc { a.inplace * -1 } }
    def cast = given(@xm::DFloat, @inputs.a) { |dfloat, a| proc { dfloat.cast(a) } }
    def exp = given(@xm::NMath, @inputs.a) { |math, a| proc { math.exp(a) } }
    def tanh = given(@xm::NMath, @inputs.a) { |math, a| proc { math.tanh(a) } }

    def sum = vectors { |a| proc { a.sum } }
    def max = vectors { |a| proc { a.max } }
    def argmax = vectors { |a| proc { a.argmax } }
    def count = vectors { |a| proc { a.gt(0).count_true } }
    def inner = vectors { |a, b| proc { a.dot(b) } }
    def distance = vectors { |a, b| proc { ((a - b)**2).sum } }
    def square_sum0 = given(@inputs.square) { |m| proc { m.sum(axis: 0) } }
    def square_sum1 = given(@inputs.square) { |m| proc { m.sum(axis: 1) } }
    def tall_sum0 = given(tall) { |m| proc { m.sum(axis: 0) } }
    def tall_sum1 = given(tall) { |m| proc { m.sum(axis: 1) } }

    def add_row = given(@inputs.square, @inputs.array(1, @inputs.side)) { |m, row| proc { m + row } }
    def transpose = given(@inputs.square) { |m| proc { m.transpose.dup } }
    def select = given(@inputs.ready(@inputs.a + 1)) { |a| proc { a[a > 1].dup } }
    def cumsum = vectors { |a| proc { a.cumsum } }
    def column_cumsum = given(@inputs.square) { |m| proc { m.cumsum(axis: 0) } }
    def sort = vectors { |a| proc { a.sort } }
    def dot = given(@inputs.square, @inputs.square(1)) { |m, m2| proc { m.dot(m2) } }

    def slice = given(@inputs.a, 0..(@inputs.size / 2)) { |a, range| proc { a[range] } }
    def gather = given(@inputs.a, reversal) { |a, indices| proc { a[indices].dup } }
    def scatter = given(own_vector, @inputs.a, reversal) { |c, a, indices| proc { c.tap { c[indices] = a } } }
    def transposed_view = given(@inputs.square) { |m| proc { m.transpose } }

    def from_binary = given(@xm::SFloat, binary) { |sfloat, bytes| proc { sfloat.from_binary(bytes) } }
    def to_binary = given(own_vector) { |a| proc { a.to_binary } }
    def upload = given(@xm::SFloat, binary) { |sfloat, bytes| proc { sfloat.from_binary(bytes) + 1 } }
    def download = vectors { |a| proc { (a + 1).to_binary } }
    def compute_then_read = vectors { |a| proc { (a + 1)[0] } }

    def write_then_compute
      a = own_vector
      proc do
        a[0] = 0.5
        a + 1
      end
    end

    def read_loop
      a = own_vector
      length = loop_length
      proc do
        total = 0.0
        index = -1
        total += a[index] while (index += 1) < length
        total
      end
    end

    def each_loop
      a = own_vector[0...loop_length]
      proc do
        total = 0.0
        a.each { |x| total += x }
        total
      end
    end

    def map_loop = given(own_vector[0...loop_length]) { |a| proc { a.map { |x| x + 1 } } }
    def add_objects = given(@xm::RObject.new(loop_length).seq) { |a| proc { a + a } }

    def write_loop
      a = own_vector
      length = loop_length
      proc do
        index = -1
        a[index] = 0.5 while (index += 1) < length
        a
      end
    end

    private

    # Binds operands to local variables, so that the timed block looks nothing up.
    def given(*operands) = yield(*operands)

    def vectors(&block) = yield(*@inputs.vectors(block.arity))

    # For work that writes to its operand or moves it.
    def own_vector = @inputs.array(0, @inputs.size)

    def tall = @inputs.array(0, @inputs.size / 4, 4)

    def reversal = @inputs.ready(@xm::Int32.new(@inputs.size).seq(@inputs.size - 1, -1))

    def binary = own_vector.to_binary

    def loop_length = [@inputs.size, LOOP_LENGTH].min
  end
end
