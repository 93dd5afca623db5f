# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/arrow_structs"
require_relative "../support/frame_samples"

# The C Data Interface, against structs made by hand.
class FrameArrowTest < Test::Unit::TestCase
  include ArrowStructs
  include FrameSamples

  def ints(*values) = values.pack("l*")

  def numbers(**options) = array(2, [nil, ints(1, 2)], **options)

  def batch(*children, length: 2, **options) = array(length, [nil], children:, **options)

  def fields(*names) = schema("+s", children: names.map { |name| schema("i", name:) })

  def exported(source) = [memory, memory].tap { |structs| source.export_arrow(*structs) }

  test "a batch's offset adds to its columns', and both structs are released once" do
    child = array(4, [[0b11011].pack("C"), ints(0, 1, 2, 3, 4)], nulls: -1, offset: 1)
    frame = Frame.import_arrow(batch(child, offset: 1), fields("n"))
    assert_equal(%i[array schema], released)
    @kept.grep(Fiddle::Pointer).each { |pointer| pointer[0, pointer.size] = "\0" * pointer.size }
    assert_columns({ n: [nil, 3] }, frame)
  end

  test "a null row of a batch is null in every column" do
    assert_columns({ n: [nil, 2] }, Frame.import_arrow(array(2, ["\2"], nulls: 1, children: [numbers]), fields("n")))
  end

  test "a null's index is not followed" do
    indices = array(2, ["\2", ints(-9, 1)], nulls: 1, dictionary: array(2, [nil, ints(0, 1, 2), "ba"]))
    assert_values([nil, "a"], Column.import_arrow(indices, schema("i", dictionary: schema("u"))))
  end

  def assert_unsound(pattern, unsound, type = schema("i"))
    assert_refused(ArgumentError, pattern) { Column.import_arrow(unsound, type) }
    assert_equal(%i[array schema], released.shift(9))
  end

  test "unsound counts and buffers are refused, and released once" do
    assert_unsound(/length -1/, array(-1, [nil, ""]))
    [-1, 2**62].each { |offset| assert_unsound(/offset #{offset}/, numbers(offset:)) }
    assert_unsound(/3 nulls in 2/, numbers(nulls: 3))
    assert_unsound(/lacks buffer 0/, numbers(nulls: 1))
    assert_unsound(/lacks buffer 1/, array(1, [nil, nil]))
    assert_unsound(/1 buffers/, array(1, [nil]))
    assert_unsound(/1 children/, numbers(children: [numbers]))
  end

  test "unsound dictionaries are refused" do
    coded = ->(format = "i", inner = schema("i")) { schema(format, dictionary: inner) }
    assert_unsound(/disagree/, numbers(dictionary: numbers))
    assert_unsound(/disagree/, numbers, coded.call)
    assert_unsound(/index 2 into a dictionary of 2/, numbers(dictionary: numbers), coded.call)
    assert_unsound(/no integers/, numbers(dictionary: numbers), coded.call("f"))
    assert_unsound(/of dictionaries/, numbers(dictionary: numbers), coded.call("i", coded.call))
  end

  test "unsound strings are refused" do
    assert_unsound(/do not rise/, array(2, [nil, ints(0, 9, 2), "ab"]), schema("u"))
    assert_unsound(/do not rise/, array(1, [nil, ints(-1, 1), "ab"]), schema("u"))
    assert_unsound(/no bytes/, array(1, [nil, ints(0, 1), nil]), schema("u"))
    assert_unsound(/UTF-8/, array(1, [nil, ints(0, 1), "\xFF"]), schema("u"))
    { [13, 0, 1, 0] => /outside/, [13, 0, 0, 8] => /outside/, [-1, 0, 0, 0] => /negative/ }.each do |view, pattern|
      assert_unsound(pattern, array(1, [nil, ints(*view), "x" * 20, [20].pack("q")]), schema("vu"))
    end
  end

  test "an unsound batch is refused" do
    { /"a".*2 rows, and its batch needs 3/ => [batch(numbers, offset: 1), fields("a")],
      /null pointer/ => [batch(0), fields("a")], /1 children, and its schema 2/ => [batch(numbers), fields("a", "b")],
      /two columns/ => [batch(numbers, numbers), fields("a", "a")] }
      .each { |pattern, structs| assert_refused(ArgumentError, pattern) { Frame.import_arrow(*structs) } }
    assert_refused(TypeError, /record batch/) { Frame.import_arrow(numbers, schema("i")) }
  end

  test "a struct is not taken twice" do
    structs = [numbers, schema("i")]
    Column.import_arrow(*structs)
    assert_refused(ArgumentError, /ArrowSchema is already released/) { Column.import_arrow(*structs) }
    assert_refused(ArgumentError, /ArrowArray is already released/) { Column.import_arrow(structs[0], schema("i")) }
    assert_refused(ArgumentError, /already released/) { Frame.import_arrow_stream(memory) }
    assert_equal(%i[array schema schema], released)
  end

  test "what is no address is refused" do
    [0, -8, 2**64, memory.to_i + 1].each { |place| assert_raise(ArgumentError) { Frame.import_arrow_stream(place) } }
    [nil, "8192", 8192.0].each { |address| assert_raise(TypeError) { Frame.new.export_arrow(address, memory) } }
  end

  test "a column of another type is named, and can be left out" do
    children = [schema("d:9,2", name: "cost"), schema("i", name: "n")]
    structs = -> { [batch(numbers, numbers), schema("+s", children:)] }
    assert_refused(TypeError, /"cost".*decimals.*d:9,2/) { Frame.import_arrow(*structs.call) }
    assert_columns({ n: [1, 2] }, Frame.import_arrow(*structs.call, columns: :n))
    assert_raise(KeyError) { Frame.import_arrow(*structs.call, columns: %i[n m]) }
  end

  test "a stream and each of its chunks are released once, also when it fails" do
    read = ->(*chunks) { Frame.import_arrow_stream(stream(fields("n"), chunks)) }
    assert_columns({ n: [1, 2, 1] }, read.call(batch(numbers), batch(numbers, length: 1)))
    assert_equal(%i[array array schema stream], released.shift(9))
    assert_refused(IOError, /disk full/) { read.call(batch(numbers), "disk full") }
    assert_equal(%i[array schema stream], released.shift(9))
    assert_raise(ArgumentError) { read.call(batch) }
    assert_equal(%i[array schema stream], released)
  end

  test "an export outlives its frame" do
    structs = [0, 1, 70].to_h { |size| [size, exported(sample_frame(size))] }
    GC.start
    structs.each { |size, pair| assert_equal(sample_frame(size), Frame.import_arrow(*pair)) }
  end

  test "a consumer can move a column out of a batch" do
    batch, fields = exported(Frame.new(s: ["b", nil, "a"]))
    moved = [[batch, 48, ARRAY_RELEASE], [fields, 40, SCHEMA_RELEASE]].map do |parent, children, offset|
      child = Fiddle::Pointer.new(word(word(parent, children), 0))
      memory(child[0, offset + 16]).tap do
        child[offset, 8] = "\0" * 8
        release(parent, offset)
      end
    end
    assert_values(["b", nil, "a"], Column.import_arrow(*moved))
  end

  test "an export has nothing of the rows that are gone" do
    frame = Frame.new(s: %w[secret open], n: Column.new(Cumo::Int64[1, 77], valid: [true, false])).tail(1)
    strings, numbers = %i[s n].map { |name| exported(frame[name]) }
    assert_equal([1, 0], [word(word(strings[0], 56), 0), word(word(word(numbers[0], 40), 8), 0)])
    [strings, numbers].each { |pair| Column.import_arrow(*pair) }
  end

  test "an export that fails writes nothing" do
    structs = [memory, memory]
    assert_refused(ArgumentError, /null byte/) { Frame.new("a\0" => [1]).export_arrow(*structs) }
    assert_equal(["\0" * 80] * 2, structs.map { _1[0, 80] })
  end
end
