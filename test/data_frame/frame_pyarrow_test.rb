# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/frame_samples"
require_relative "../support/python_session"

# The real pyarrow runs the same queries. Frames travel as JSON, so these do not depend on Cumo's own import.
class FramePyarrowTest < Test::Unit::TestCase
  include FrameSamples
  include PythonSession

  PRELUDE = <<~PYTHON
    import pyarrow as pa, pyarrow.compute as pc
    SPELLINGS = {"float": "float32", "double": "float64", "date32[day]": "date32"}

    def column(name, values):
        if name.startswith("timestamp"):
            return pa.array(values, pa.timestamp("ms", "UTC"))
        return pa.array([float(v) if "float" in name and v is not None else v for v in values], pa.type_for_alias(name))

    def plain(array):
        name = SPELLINGS.get(str(array.type), str(array.type))
        if pa.types.is_temporal(array.type):
            array = array.cast(f"int{array.type.bit_width}")
        return [name, [repr(v) if isinstance(v, float) else v for v in array.to_pylist()]]

    def ordered(table, *names):
        return table.sort_by([(name, "ascending") for name in names])

    t, u = ([pa.table({name: column(*parts) for name, parts in frame.items()}) for frame in frames] * 2)[:2]
  PYTHON
  KEYS = POOLS.keys.map { |type| type[/\w+/] }.freeze
  FLOAT_WORDS = { "NaN" => "nan", "Infinity" => "inf", "-Infinity" => "-inf" }.freeze

  def plain(column)
    values = (column.type.match?(/date|time/) ? column.cast("int64") : column).to_a
    [column.type, values.map { |value| value.is_a?(Float) ? FLOAT_WORDS.fetch(value.to_s, value.to_s) : value }]
  end

  def plain_frame(frame) = frame.names.to_h { |name| [name, plain(frame[name])] }

  # The block gives Cumo's frame for each query, which is a Python expression that gives a table.
  def assert_as_pyarrow(frames, queries)
    expected = python(<<~PYTHON, frames: frames.map { plain_frame(_1) }, queries: queries.keys)
      #{PRELUDE}
      result = [{name: plain(table[name]) for name in table.column_names} for table in map(eval, queries)]
    PYTHON
    queries.zip(expected) { |(query, frame), table| assert_equal(table, plain_frame(frame), query) }
  end

  def aggregates(columns, functions) = columns.product(functions).to_h { |name, f| ["#{name}_#{f}", [f, name]] }

  def grouped(keys, outputs)
    requests = outputs.values.map { |function, name| "(#{name.inspect}, '#{function}')" }
    "ordered(t.group_by(#{keys}).aggregate([#{requests.join(", ")}, ([], 'count_all')]), *#{keys})"
  end

  # pyarrow takes the two zeros for different keys.
  def without_signed_zeros(frame) = frame.assign(float64: frame[:float64] + 0.0)

  test "operators propagate nulls" do
    f = sample_frame(150)
    a, b, x, flag = %w[int32 int8 float64 bool].map { f[_1] }
    columns = {
      "pc.add(t['int32'], t['int8'])" => a + b, "pc.multiply(t['int8'], t['uint16'])" => b * f[:uint16],
      "pc.subtract(7, t['int8'])" => 7 - b, "pc.divide(t['int32'], 3)" => a / 3, "pc.negate(t['float64'])" => -x,
      "pc.divide(t['float64'], t['int32'])" => x / a, "pc.abs(t['int32'])" => a.abs,
      "pc.greater(t['float64'], t['float32'])" => x > f[:float32], "pc.not_equal(t['float64'], 3)" => x.ne(3),
      "pc.less(t['int8'], 1000)" => b < 1000, "pc.less_equal(t['string'], 'b')" => f[:string] <= "b",
      "pc.and_kleene(t['bool'], pc.greater(t['int32'], 0))" => flag & (a > 0), # rubocop:disable Style/NumericPredicate
      "pc.or_kleene(t['bool'], pc.greater(t['int32'], 1))" => flag | (a > 1), "pc.invert(t['bool'])" => ~flag,
      "pc.xor(t['bool'], pc.greater(t['int32'], 1))" => flag ^ (a > 1), "pc.is_null(t['float64'])" => x.isnull,
      "pc.coalesce(t['int32'], t['int8'])" => a.fill_null(b), "t['string'].fill_null('b')" => f[:string].fill_null("b"),
      "pc.is_in(t['string'], pa.array(['a', None, 'q']))" => f[:string].isin(["a", nil, "q"]),
      "pc.is_in(t['int64'], pa.array([2**40, 5]))" => f[:int64].isin([2**40, 5]),
      "t['timestamp'].cast('date32')" => f[:timestamp].cast("date32")
    }
    assert_as_pyarrow([f], columns.to_h { |code, column| ["pa.table({'x': #{code}})", Frame.new(x: column)] })
  end

  test "a filter drops the rows whose condition is null" do
    f = sample_frame(150)
    assert_as_pyarrow([f], "t.filter(t['bool'])" => f.filter(f[:bool]),
                           "t.filter(pc.field('int32') > 99)" => f.filter(f[:int32] > 99),
                           "t.filter(pc.field('float64') != 3)" => f.filter(f[:float64].ne(3)))
  end

  test "sorts are stable, with NaN and then null last" do
    f = sample_frame(150)
    orders = KEYS.product(%i[asc desc]).map { [_1] } + KEYS.each_cons(3).map { _1.zip(%i[desc asc desc]) }
    assert_as_pyarrow([f], orders.to_h do |keys|
      spelled = keys.map { |name, direction| "('#{name}', '#{direction}ending')" }
      ["t.sort_by([#{spelled.join(", ")}]).select(['row'])", f.sort_by(keys.to_h).select(:row)]
    end)
  end

  data("nulls" => [300, 0.2], "mostly nulls" => [60, 0.9], "no nulls" => [100, 0], "one" => [1, 0], "none" => [0, 0])
  test "every aggregate of every type" do |(size, nulls)|
    f = sample_frame(size, nulls:)
    outputs = aggregates(KEYS - %w[float64], %i[count min max]).merge(
      aggregates(%w[bool int8 uint16 int64 uint64 float32 float64], %i[sum]),
      aggregates(%w[bool int8 float32], %i[mean])
    )
    assert_as_pyarrow([f], grouped(%w[int32], outputs) => f.group_by(:int32).aggregate(**outputs, count_all: :count))
  end

  test "groups by each type and by several, with null as a key" do
    f = without_signed_zeros(sample_frame(300))
    outputs = aggregates(%w[row], %i[sum min])
    keys = KEYS.map { [_1] } + KEYS.each_cons(2).to_a + [KEYS]
    assert_as_pyarrow([f], keys.to_h do |names|
      groups = f.group_by(names).aggregate(**outputs, count_all: :count)
      ["ordered(#{grouped(names, outputs)}, 'row_min')", groups.sort_by(:row_min)]
    end)
  end

  test "a whole column's aggregates" do
    f = sample_frame(100).assign(nothing: Column.new([nil] * 100, type: :int8), nans: NAN)
    requests = %w[int8 uint64 float32 nothing nans].product(%w[count sum min max]) + [%w[int8 mean], %w[nothing mean]]
    expected = python("#{PRELUDE}result = [getattr(pc, f)(t[name]).as_py() for name, f in requests]",
                      frames: [plain_frame(f)], requests:)
    assert_equal(expected.inspect, requests.map { |name, function| f[name].public_send(function) }.inspect)
  end

  data(:how, %i[inner left])
  data(:sizes, [[40, 25], [3, 0], [0, 3], [1, 1]])
  test "joins on each type and on several, where null matches nothing" do |data|
    left, right = data[:sizes].map.with_index { |size, seed| without_signed_zeros(sample_frame(size, seed:)) }
    keys = KEYS.map { [_1] } + [%w[bool string], %w[int64 float64], %w[int8 date32 uint64]]
    type = data[:how] == :left ? "left outer" : "inner"
    assert_as_pyarrow([left, right], keys.to_h do |on|
      ["ordered(t.join(u, #{on}, join_type='#{type}', right_suffix='_right'), 'row', 'row_right')",
       left.join(right, on:, how: data[:how])]
    end)
  end
end
