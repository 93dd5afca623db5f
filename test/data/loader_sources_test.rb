# frozen_string_literal: true

require_relative "../test_helper"
require "pathname"
require_relative "../support/loader_samples"

# What a loader reads.
class LoaderSourcesTest < Test::Unit::TestCase
  include LoaderSamples

  def batches_of(*sources, **options) = epoch_of(loader(*sources, batch_size: 4, shuffle: true, seed: 1, **options))

  def assert_gives(expected, *sources)
    [true, false].each { |resident| assert_equal(batches_of(*expected), batches_of(*sources, resident:)) }
  end

  def raw_npy(descr, shape, bytes, fortran: "False")
    header = "{'descr': '#{descr}', 'fortran_order': #{fortran}, 'shape': #{shape}, }\n"
    file("raw.npy", ["\x93NUMPY", 1, 0, header.size, header, bytes].pack("a*CCva*a*"))
  end

  test "rows of any dtype and length come bit for bit, from an array or an .npy" do
    order = loader(numbers(7), batch_size: 4, shuffle: true, seed: 1).map(&:to_a)
    dtypes_of("npy").product([[], [3], [2, 8], [1100]]) do |dtype, shape|
      array = noise(dtype, [7, *shape])
      assert_equal(order.map { exactly(array[_1, false]) }, batches_of(array))
      assert_gives([array], npy(array))
    end
  end

  test "views, pending expressions, lists and Numo's arrays are sources" do
    matrix = Cumo::Int32.new(6, 5).seq
    [matrix.transpose, matrix[1.., true], matrix[[4, 1, 1], 1..2], matrix * 2, matrix.to_swapped].each do |array|
      assert_gives([Cumo::Int32.cast((array.byte_swapped? ? array.dup.to_host : array).to_a)], array)
    end
    assert_gives([matrix.transpose, numbers(5), numbers(5).gt(2)],
                 matrix.to_numo.transpose, [*0...5], numbers(5).gt(2).to_numo)
  end

  test "an .npy may be big-endian, or in Fortran's order" do
    assert_gives([Cumo::Int16[[1, 2], [3, 258]]], raw_npy(">i2", "(2, 2)", [1, 2, 3, 258].pack("n*")))
    assert_gives([Cumo::SComplex[1 + 2i, 3 + 4i]], raw_npy(">c8", "(2,)", [1, 2, 3, 4].pack("g*")))
    assert_gives([Cumo::UInt8[[1, 3], [2, 4]]], raw_npy("|u1", "(2, 2)", [1, 2, 3, 4].pack("C*"), fortran: "True"))
  end

  data(UInt8: [8, "C*"], Int8: [9, "c*"], Int16: [11, "n*"], Int32: [12, "N*"], SFloat: [13, "g*"], DFloat: [14, "G*"])
  test "an IDX file is read, gzipped or not" do |(type, directive)|
    array = Cumo.const_get(data_label).new(5, 2, 3).seq(1, 3)
    bytes = idx_bytes(type, array.shape, array.to_a.flatten.pack(directive))
    assert_gives([array], file("plain.gz", bytes))
    assert_gives([array], Cumo::Data.idx(file("packed", Zlib.gzip(bytes))))
  end

  test "CIFAR-10's files follow each other" do
    images = noise(Cumo::UInt8, [9, 3, 32, 32])
    labels = Cumo::UInt8.new(9).seq(1)
    records = Array.new(9) { labels[_1].chr.b + images[_1, false].to_binary }
    sources = Cumo::Data.cifar10(records.each_slice(4).with_index.map { |some, i| file("#{i}.bin", some.join) })
    assert_gives([images, labels], *sources)
    assert_gives([images, labels], sources)
    assert_equal([exactly(images), exactly(labels)], sources.map { exactly(_1.read) })
  end

  test "a file source describes itself, and outlives its file's name" do
    source = Cumo::Data.npy(Pathname(npy(Cumo::SFloat.ones(3, 2))))
    File.delete(path("array.npy"))
    assert_equal([3, [3, 2], Cumo::SFloat, [[1, 1]] * 3], [source.size, source.shape, source.dtype, source.read.to_a])
  end

  test "a file that is read in several turns arrives whole" do
    array = Cumo::Int32.new(700, 2000).seq
    assert_equal(array, Cumo::Data.npy(npy(array)).read)
  end

  test "what fits stays on the device, and is not read again" do
    batches = loader(npy(numbers(6)), batch_size: 6)
    File.truncate(path("array.npy"), 0)
    assert_equal([true, [[*0...6]]], [batches.resident?, batches.map(&:to_a)])
  end

  test "what does not fit is streamed" do
    huge = raw_npy("|u1", "(#{1 << 30}, 1024)", "")
    File.truncate(huge, File.size(huge) + (1 << 40))
    batches = loader(huge, batch_size: 2, shuffle: true)
    assert_equal([false, [[0] * 1024] * 2], [batches.resident?, batches.first.to_a])
  end

  test "an object's samples are numbers, lists, arrays, or Arrays of those" do
    matrix = Cumo::SFloat.new(6, 2).seq
    assert_gives([matrix], Lazy.new(6) { matrix[_1, true] })
    assert_gives([Cumo::DFloat.cast(matrix)], matrix.to_a)
    assert_gives([matrix, numbers(6), numbers(6).gt(2)], Lazy.new(6) { [matrix[_1, true].to_numo, _1, _1 > 2] })
  end

  test "an object may fill one array with each sample in turn" do
    buffer = Cumo::SFloat.zeros(2)
    assert_gives([Cumo::SFloat.new(6, 1).seq.tile(1, 2)], Lazy.new(6) { buffer.fill(_1)[true] })
  end

  test "a list of floats may be followed by one of integers" do
    assert_gives([Cumo::DFloat[[0.5], [1]]], [[0.5], [1]])
  end

  test "an object is read again in each epoch, unless it is resident" do
    reads = [nil, true].map do |resident|
      source = Lazy.new(4, &:itself)
      batches = loader(source, batch_size: 2, resident:)
      source.read.clear
      2.times { batches.to_a }
      source.read.size
    end
    assert_equal([8, 0], reads)
  end

  data(
    "another shape" => [Cumo::NArray::ShapeError, "sample 1 has the shapes [[3]], and sample 0 has [[2]]",
                        [[1, 2], [1, 2, 3]]],
    "a wider dtype" => [TypeError, "holds Cumo::Int32, and a later one needs Cumo::DFloat", [[1], [0.5]]],
    "a dtype that would wrap" => [TypeError, "a later one needs Cumo::UInt8", [Cumo::Int8[1], Cumo::UInt8[255]]],
    "a ragged list" => [ArgumentError, "sample 0 holds [[1, 2], [3]], which is not", [[[[1, 2], [3]], 0]]],
    "text" => [TypeError, 'sample 1 holds "two"', [1, "two"]],
    "nothing" => [TypeError, "sample 0 holds nil", { one: 1 }],
    "a number" => [TypeError, "an object with size and [], not 5", 5],
    "no samples" => [ArgumentError, "no samples", []],
    "empty samples" => [ArgumentError, "the samples are empty", Cumo::SFloat.new(2, 0)],
    "objects" => [TypeError, "needs numbers, not Cumo::RObject", Cumo::RObject[1, 2]],
    "no dimensions" => [ArgumentError, "no dimensions", Cumo::SFloat.cast(1)],
    "too many arrays" => [ArgumentError, "at most 16 arrays, not 17", [[[1]] * 17]]
  )
  test "a bad source is explained" do |(type, message, source)|
    assert_include(assert_raise(type) { loader(source, batch_size: 2).to_a }.message, message)
  end

  good = [0, 8, 1, 3, 1, 2, 3].pack("nCCNC*")
  data(
    "empty" => [:idx, "", "the file ends inside its header"],
    "a web page" => [:idx, "<html>", "this is not an IDX file"],
    "short" => [:idx, good.chop, "the header promises 3 bytes for Cumo::UInt8 of shape [3], and 2 follow"],
    "long" => [:idx, "#{good}\0", "and more follow"],
    "short, gzipped" => [:idx, Zlib.gzip(good.chop), "and 2 follow"],
    "a gzip bomb" => [:idx, Zlib.gzip(good + ("\0" * 3_000_000)), "and more follow"],
    "gzip without its footer" => [:idx, Zlib.gzip(good)[0...-4], "cut short or damaged"],
    "gzip with a wrong checksum" => [:idx, Zlib.gzip(good).tap { _1.setbyte(-8, 0) }, "cut short or damaged"],
    "absurd" => [:idx, [0, 8, 2, -1, -1].pack("nCCNN"), "absurdly large"],
    "one number" => [:idx, [0, 8, 0, 1].pack("nCCC"), "a single number"],
    "no .npy" => [:npy, good, "this is not an .npy file"],
    "part of a record" => [:cifar10, "\0" * 3074, "3074 bytes are not records of 3073"],
    "other labels" => [:cifar10, "\x63" * 3073, "the label 99"]
  )
  test "a bad file is named, with the cause" do |(format, bytes, cause)|
    message = assert_raise(Cumo::FileFormatError) { Cumo::Data.public_send(format, file("bad", bytes)) }.message
    assert_match(/\A#{path("bad")}: .*#{Regexp.escape(cause)}/, message)
  end

  test "what is no file is refused" do
    File.mkfifo(path("pipe"))
    assert_raise(Errno::ENOENT) { Cumo::Data.npy(path("missing")) }
    assert_raise(Errno::EISDIR) { Cumo::Data.idx(@folder) }
    assert_raise(Cumo::FileFormatError) { Cumo::Data.cifar10(path("pipe")) }
  end

  test "an array that was freed raises" do
    assert_raise(RuntimeError) { loader(numbers(4).tap(&:free), batch_size: 2) }
  end

  data(:size, [4, 50_000])
  data(:write, %i[fill add element shared free])
  test "a write to a source array does not reach the batches" do |data|
    array = numbers(data[:size]).evaluate
    other = Cumo.from_dlpack(array.to_dlpack) if data[:write] == :shared
    loaders = [array, array, array[1..], array.reverse].map { loader(_1, batch_size: 2) }
    before = loaders.map { _1.first.to_a }
    { fill: -> { array.fill(7) }, add: -> { array.inplace + 1 }, element: -> { array[1] = array[-1] = 7 },
      shared: -> { other.fill(7) }, free: -> { array.free } }.fetch(data[:write]).call
    assert_equal(before, loaders.map { _1.first.to_a })
  end

  test "a loader holds no copy of an array that nobody writes" do
    array = (numbers(100_000) * 2).evaluate
    assert_stats(launches: 1) do
      loader(array, batch_size: 2).tap { Cumo.synchronize }.first
    end
  end
end
