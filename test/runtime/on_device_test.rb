# frozen_string_literal: true

require_relative "../test_helper"

# Walks the API on device arrays: nothing but a size or a flag comes back, and launches do not grow with the rows.
class OnDeviceTest < Test::Unit::TestCase
  ROWS = [1100, 3300].freeze
  COLUMNS = 32
  FEW_BYTES = 64
  HANDFUL = 8
  # The longest compositions, such as inserting at an array of positions, take up to this many.
  MOST_LAUNCHES = 40

  # These call a block or give Ruby every element.
  FOR_RUBY = %i[
    each each_with_index map map_with_index to_a to_binary to_string inspect format format_to_a marshal_dump to_numo
  ].freeze
  # These take their data from Ruby, print, make no elements, or are for arrays of one element.
  NOT_WALKED = %i[marshal_load store_binary debug_info new_narray to_i to_f to_c to_dlpack dlpack_device].freeze

  # The arguments, from the receiver, of the methods that need some. Each entry is a list of calls.
  ARGUMENTS = {
    %i[+ - * / quo % ** pow divmod & | ^ << >> eq ne gt ge lt le > >= < <= nearly_eq close_to copysign == store
       coerce] =>
      ->(a) { [[a.dup], [1]] },
    %i[mulsum inner outer append concatenate] => ->(a) { [[a], [a[true, 0..0].tile(COLUMNS)]] },
    %i[sum prod mean var stddev rms kahan_sum min max minmax ptp argmin argmax min_index max_index median cumsum cumprod
       sort sort_index argsort diff all? any? none? count count_true count_false count_0 count_1] =>
      ->(_) { [[], [{ axis: 0 }], [{ axis: 1 }]] },
    %i[fill new_fill expand_dims set_real set_imag real= imag=] => ->(_) { [[1]] },
    %i[[] slice aref_cpu] => ->(a) { [[rows_of(a), true], [true, 1..], [mask_of(a)]] },
    %i[[]=] => ->(a) { [[rows_of(a), true, a.dup], [mask_of(a), 1], [true, 0, 1]] },
    %i[at] => ->(a) { [[rows_of(a), rows_of(a) % COLUMNS]] },
    %i[mask] => ->(a) { [[Cumo::Int32.new(a.shape).seq]] },
    %i[dot gemm] => ->(a) { [[a.transpose]] },
    %i[kron] => ->(a) { [[a[0..1, 0..1]]] },
    %i[cast_to coerce_cast] => ->(_) { [[Cumo::DComplex]] },
    %i[reshape reshape!] => ->(_) { [[nil, 2]] },
    %i[swapaxes clip logseq poly] => ->(_) { [[0, 1]] },
    %i[rand] => ->(_) { [[5]] },
    %i[to_device] => ->(_) { [[0]] },
    %i[conv conv_transpose conv_backward_data] => ->(a) { [[a[0..0, 0..2].reshape(1, 1, 3)]] },
    %i[conv_grad_w conv_backward_filter] => ->(a) { [[signals_of(a), [1, 1, 1]]] },
    %i[max_pool avg_pool] => ->(_) { [[2]] },
    %i[pooling_forward] => ->(_) { [[0, 2]] },
    %i[max_pool_backward avg_pool_backward] => ->(a) { [[signals_of(a), signals_of(a), 1]] },
    %i[pooling_backward] => ->(a) { [[0, signals_of(a), signals_of(a), 1]] },
    %i[batch_norm] => ->(a) { [[a[0, true]] * 2] },
    %i[batch_norm_backward] => ->(a) { [[a[0, true], a]] },
    %i[fixed_batch_norm] => ->(a) { [[a[0, true]] * 4] },
    %i[split vsplit hsplit dsplit] => ->(_) { [[2], [[1, 3]]] },
    %i[tile] => ->(_) { [[2, 3]] },
    %i[repeat] => ->(a) { [[2], [2, { axis: 0 }], [rows_of(a) % 3, { axis: 0 }]] },
    %i[delete] => ->(a) { [[1], [rows_of(a)[1..], 0]] },
    %i[insert] => ->(a) { [[1, 1], [1, 1, { axis: 1 }], [rows_of(a), a, { axis: 0 }]] },
    %i[percentile] => ->(_) { [[30], [30, { axis: 0 }], [30, { axis: 1 }]] },
    %i[cov] => ->(a) { [[], [a], [{ fweights: Cumo::Int32.ones(COLUMNS), aweights: Cumo::DFloat.ones(COLUMNS) }]] }
  }.flat_map { |names, calls| names.map { |name| [name, calls] } }.to_h.freeze

  # The methods that do not take a matrix.
  RECEIVERS = {
    bincount: :flatten.to_proc, dsplit: ->(a) { a.expand_dims(0) },
    **ARGUMENTS.keys.grep(/conv|pool/).to_h { |name| [name, ->(a) { signals_of(a) }] }
  }.freeze

  # What each dtype inherits, but like Numo's has no arithmetic or order for.
  UNSUPPORTED = {
    Bit: %i[deg2rad rad2deg diff dot gemm inner outer kron trace percentile argsort coerce],
    Int32: %i[gemm], DComplex: %i[percentile argsort]
  }.freeze

  class << self
    def rows_of(array) = Cumo::Int32.new(array.shape.first).seq.reverse
    def signals_of(array) = array.expand_dims(1)
    def mask_of(array) = (Cumo::Int32.new(array.shape).seq % 3).eq(0)

    def walked_methods(dtype)
      inherited = Object.public_instance_methods - %i[dup clone freeze ==]
      Cumo.const_get(dtype).public_instance_methods - inherited - FOR_RUBY - NOT_WALKED - UNSUPPORTED.fetch(dtype, [])
    end
  end

  setup { needs_devices }

  def on_device(dtype, *shape)
    numbers = (Cumo::Int32.new(*shape).seq % 7) + 1
    (dtype == :Bit ? numbers.gt(3) : Cumo.const_get(dtype).cast(numbers)).evaluate
  end

  def evaluate_all(values) = [values].flatten.grep(Cumo::NArray).each(&:evaluate)
  def cost = stats_during { evaluate_all(yield) }

  # The cost of each listed call of the method.
  def costs_of(dtype, name, rows)
    calls = ARGUMENTS.fetch(name, ->(_) { [[]] })
    calls[on_device(dtype, rows, COLUMNS)].map do |arguments|
      receiver = RECEIVERS.fetch(name, :itself.to_proc)[on_device(dtype, rows, COLUMNS)]
      options = arguments.last.is_a?(Hash) ? arguments.pop : {}
      evaluate_all([arguments, options.values])
      cost { receiver.public_send(name, *arguments, **options) }
    end
  end

  # A little slack, because small parts may run on the host, and a longer reduction may be split.
  def assert_stays_on_device(fewer_rows, more_rows, most: MOST_LAUNCHES)
    assert_operator(more_rows[:bytes_to_host], :<=, FEW_BYTES)
    assert_operator(more_rows[:launches], :<=, [fewer_rows[:launches] + 2, fusion? ? most : 3 * most].min)
  end

  def assert_handful(&) = assert_stays_on_device(*ROWS.map(&), most: HANDFUL)

  %i[Bit Int32 DFloat DComplex].each do |dtype|
    walked_methods(dtype).sort.each do |name|
      test "#{dtype}##{name}" do
        ROWS.map { |rows| costs_of(dtype, name, rows) }.transpose.each { |costs| assert_stays_on_device(*costs) }
      end
    end
  end

  Cumo::DFloat::Math.singleton_methods.sort.each do |name|
    test "NMath.#{name}" do
      assert_handful do |rows|
        operands = [on_device(:DFloat, rows, COLUMNS)] * (%i[atan2 hypot ldexp].include?(name) ? 2 : 1)
        cost { Cumo::NMath.public_send(name, *operands) }
      end
    end
  end

  {
    zeros: :shape.to_proc, ones: :shape.to_proc, eye: :shape.to_proc, identity: ->(a) { a.shape.take(1) },
    linspace: ->(a) { [0, 1, a.size] }, logspace: ->(a) { [0, 1, a.size] }, cast: ->(a) { [a] }, asarray: ->(a) { [a] },
    maximum: ->(a) { [a, a] }, minimum: ->(a) { [a, 1] }, array_type: ->(a) { [[a, a]] }, array_shape: ->(a) { [[a]] },
    diag_indices: :shape.to_proc, triu_indices: :shape.to_proc, tril_indices: :shape.to_proc
  }.each do |name, arguments|
    test "SFloat.#{name}" do
      assert_handful do |rows|
        a = on_device(:Int32, rows, COLUMNS)
        cost { Cumo::SFloat.public_send(name, *arguments[a]) }
      end
    end
  end

  %i[concatenate vstack hstack dstack column_stack cast].product(%i[Bit SFloat]).each do |name, dtype|
    test "#{name} of 100 #{dtype} arrays takes a handful of launches" do
      assert_handful do |rows|
        parts = Array.new(100) { on_device(dtype, rows, COLUMNS) }
        cost { Cumo::NArray.public_send(name, parts) }
      end
    end
  end

  test "a literal of 60,000 arrays takes a handful of launches" do
    images = on_device(:UInt8, 60_000, 16)
    views = on_device(:UInt8, 60_000, 16).each_over_axis.to_a
    [views, images.each_over_axis.map { |row| Cumo::UInt8.from_binary(row.to_binary) }].each do |parts|
      stacked = nil
      counts = cost { stacked = Cumo::UInt8[*parts] }
      assert_stays_on_device(counts, counts, most: HANDFUL)
      assert_equal(images, stacked)
    end
  end

  test "picking rows takes a handful of launches" do
    [:itself.to_proc, :to_a.to_proc].each do |form|
      assert_handful do |rows|
        a = on_device(:SFloat, rows, COLUMNS)
        index = form[OnDeviceTest.rows_of(a).evaluate]
        cost { a[index, true].dup }
      end
    end
  end

  test "the slices of each_over_axis are views" do
    a = on_device(:SFloat, ROWS.last, COLUMNS)
    assert_stats({ launches: 0, bytes_to_host: 0 }) { a.each_over_axis(&:evaluate) }
  end

  test "the walk would notice a method that reads its array" do
    assert_operator(costs_of(:Int32, :to_a, ROWS.first).first[:bytes_to_host], :>, FEW_BYTES)
  end
end
