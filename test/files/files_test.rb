# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/file_samples"
require "pathname"

# Cumo.save and Cumo.load on sound files. files_peers_test.rb holds them to NumPy and safetensors.
class FilesTest < Test::Unit::TestCase
  include FileSamples

  def round_trip(name, data, **options)
    Cumo.save(path(name), data, **options)
    Cumo.load(path(name))
  end

  def one = Cumo::Int8[1]

  test "a file larger than the buffers arrives whole, with no kernel" do
    array = Cumo::Int32.new(3, 1_100_003).seq
    Cumo.save(path("a.npy"), array)
    loaded = nil
    assert_stats(launches: 0, syncs: 0, bytes_to_device: device_count.zero? ? 0 : array.byte_size) do
      loaded = Cumo.load(path("a.npy"))
    end
    assert_equal(0, loaded.ne(array).count_true)
    assert_equal(0, round_trip("a.npz", { array: })["array"].ne(array).count_true)
  end

  test "a row longer than the buffer is saved in parts, in order" do
    array = Cumo::Int64.new(1_100_003, 2).seq.transpose
    assert_equal(0, round_trip("a.npy", array).ne(array).count_true)
  end

  test "Fortran order larger than the buffer arrives in pieces" do
    array = Cumo::Int64.new(3001, 3, 1001).seq
    Cumo.save(path("a.npy"), array.transpose)
    File.open(path("a.npy"), "r+b") do |file|
      file.pwrite(file.read(128).sub("False, 'shape': (1001, 3, 3001)", "True , 'shape': (3001, 3, 1001)"), 0)
    end
    assert_equal(0, Cumo.load(path("a.npy")).ne(array).count_true)
  end

  test "views, pending results, swapped and frozen arrays are saved by their values" do
    a = Cumo::Int32.new(4, 5).seq
    bits = Cumo::Bit.cast(a % 3)
    { "a" => a.transpose, "b" => a[[3, 0], (4..0).step(-2)], "c" => a + 1, "d" => a.dup.freeze, "e" => a.diagonal,
      "f" => bits[1.., 1..] }.then { |all| assert_identical(all, round_trip("a.safetensors", all)) }
    assert_identical(a, round_trip("a.npy", a.swap_byte))
  end

  test "what is loaded is an ordinary array of its own" do
    a = round_trip("a.npy", Cumo::DFloat[1, 2])
    a[0] = 5
    assert_equal([[5, 2], [1, 2], true], [a.to_a, Cumo.load(path("a.npy")).to_a, a.free])
  end

  test "keywords name arrays, Numo's and Ruby's arrays are cast, and the format may be named" do
    assert_nil(Cumo.save(Pathname(path("a.bin")), x: Numo::Int16[1], y: [[0.5]], format: :npz, compress: true))
    assert_identical({ "x" => Cumo::Int16[1], "y" => Cumo::DFloat[[0.5]] }, Cumo.load(Pathname(path("a.bin"))))
  end

  data(:format, %w[npz safetensors])
  test "names keep their order, and only: picks among them" do |data|
    name = "a.#{data[:format]}"
    assert_equal(%w[z a m], round_trip(name, { z: one, a: Cumo::DFloat[2], m: one }).keys)
    assert_equal([%w[m z], %w[a]], [Cumo.load(path(name), only: ["m", :z]).keys, Cumo.load(path(name), only: "a").keys])
    assert_raise_message(/"b" among \["z", "a", "m"\]/) { Cumo.load(path(name), only: ["b"]) }
    assert_equal({}, round_trip(name, {}))
  end

  test "safetensors keeps metadata" do
    Cumo.save(path("a.safetensors"), a: one, metadata: { format: "pt" })
    Cumo.save(path("a.npy"), one)
    assert_equal([{ "format" => "pt" }, {}], %w[a.safetensors a.npy].map { Cumo.load_metadata(path(_1)) })
  end

  test "the files of the first release still load, and are what it still writes" do
    arrays = { "counts" => Cumo::Int16[[1, -2, 3], [4, 5, 6]], "mask" => Cumo::Bit[1, 0], "π" => Cumo::HFloat.cast(3) }
    { "npy" => arrays["counts"], "npz" => arrays, "safetensors" => arrays }.each do |format, data|
      fixture = "#{__dir__}/../fixtures/arrays.#{format}"
      assert_identical(data, Cumo.load(fixture))
      Cumo.save(path("a.#{format}"), data)
      assert_equal(File.binread(fixture), File.binread(path("a.#{format}")))
    end
  end

  data("no format" => ["a.dat", -> { [one] }, ArgumentError, /names no format/],
       "a Hash as .npy" => ["a.npy", -> { [{ a: one }] }, TypeError, /holds one array/],
       "no names" => ["a.npz", -> { [one] }, TypeError, /pass a Hash/],
       "objects" => ["a.npy", -> { [Cumo::RObject["a"]] }, TypeError, /RObject/],
       "records" => ["a.npy", -> { [Cumo::Struct.new { int8 :a }.new(1)] }, TypeError, /Struct/],
       "BFloat" => ["a.npz", -> { [{ a: one, b: Cumo::BFloat[1] }] }, TypeError, /NumPy has no Cumo::BFloat/],
       "DComplex" => ["a.safetensors", -> { [{ a: Cumo::DComplex[1] }] }, TypeError, /has no Cumo::DComplex/],
       "unallocated" => ["a.npy", -> { [Cumo::DFloat.new(3)] }, RuntimeError, /allocated/],
       "freed" => ["a.npz", -> { [{ a: one, b: one.tap(&:free) }] }, RuntimeError, /allocated/],
       "a name twice" => ["a.npz", -> { [{ a: one, "a" => one }] }, ArgumentError, /two arrays are named "a"/],
       "a number as name" => ["a.npz", -> { [{ 1 => one }] }, TypeError, /String or a Symbol/],
       "broken text" => ["a.npz", -> { [{ "\xFF" => one }] }, ArgumentError, /not valid text/],
       "NUL" => ["a.npz", -> { [{ "a\0b" => one }] }, ArgumentError, /NUL/],
       "a long name" => ["a.npz", -> { [{ "a" * 70_000 => one }] }, ArgumentError, /too long/],
       "a reserved name" => ["a.safetensors", -> { [{ __metadata__: one }] }, ArgumentError, /reserves/],
       "a stray option" => ["a.npy", -> { [one, { compress: true }] }, ArgumentError, /compress: is for .npz/],
       "an unknown option" => ["a.npz", -> { [{ a: one }, { zip: true }] }, ArgumentError, /unknown keyword :zip/],
       "an array as option" => ["a.npz", -> { [nil, { compress: one }] }, ArgumentError, /true or false/])
  test "a save that fails leaves the old file, and nothing else" do |(name, arguments, error, pattern)|
    data, options = instance_exec(&arguments)
    assert_match(pattern, assert_raise(error) { Cumo.save(file(name, "old"), data, **options.to_h) }.message)
    assert_equal([[name], "old"], [Dir.children(@folder), File.read(path(name))])
  end

  test "a full disk leaves the old file" do
    target = file("a.npy", "old")
    assert_equal("Errno::EFBIG", in_child(<<~RUBY, **PLAIN_CPU))
      trap("XFSZ", "IGNORE")
      Process.setrlimit(:FSIZE, 1000)
      Cumo.save(#{target.dump}, Cumo::DFloat.zeros(1000)) rescue $!.class.name
    RUBY
    assert_equal([["a.npy"], "old"], [Dir.children(@folder), File.read(target)])
  end

  test "a reader of the old file keeps it, and permissions stay" do
    File.chmod(0o640, file("a.npy", "old"))
    File.open(path("a.npy")) { |old| assert_equal([[1], "old"], [round_trip("a.npy", one).to_a, old.read]) }
    Cumo.save(path("b.npy"), one)
    assert_equal([0o640, 0o666 & ~File.umask], %w[a.npy b.npy].map { File.stat(path(_1)).mode & 0o777 })
  end

  test "a file keeps its owner, and one that may not be written is not replaced" do
    File.chmod(0o444, file("a.npy", "old"))
    next assert_raise(Errno::EACCES) { Cumo.save(path("a.npy"), one) } unless Process.euid.zero?

    File.chown(12, 34, path("a.npy"))
    Cumo.save(path("a.npy"), one)
    assert_equal([12, 34], File.stat(path("a.npy")).then { [_1.uid, _1.gid] })
  end

  test "a link stays, and what it points at is replaced or made" do
    Dir.mkdir(path("store"))
    file("store/old", "old")
    %w[old new].each do |name|
      File.symlink("store/#{name}", path("#{name}.npy"))
      Cumo.save(path("#{name}.npy"), one)
      assert_equal([true, [1]], [File.symlink?(path("#{name}.npy")), Cumo.load(path("store/#{name}")).to_a])
    end
    File.symlink("loop.npy", path("loop.npy"))
    assert_raise(Errno::ELOOP) { Cumo.save(path("loop.npy"), one) }
  end

  test "a pipe is written to, not replaced" do
    File.mkfifo(path("pipe.npy"))
    reader = Thread.new { File.binread(path("pipe.npy")) }
    Cumo.save(path("pipe.npy"), one)
    assert_equal([[1], true], [Cumo.load(file("a.npy", reader.value)).to_a, File.pipe?(path("pipe.npy"))])
    assert_refused(/pipe/) { Cumo.load(path("pipe.npy")) }
  end

  test "an open descriptor is appended to, which an archive cannot be" do
    File.open(file("log", "old"), "ab") do |log|
      assert_raise(ArgumentError) { Cumo.save("/dev/fd/#{log.fileno}", { a: one }, format: :npz) }
      Cumo.savetxt("/dev/fd/#{log.fileno}", one)
    end
    assert_equal("old1\n", File.read(path("log")))
  end

  test "a missing file or folder is the system's error" do
    assert_raise(Errno::ENOENT) { Cumo.load(path("a.npy")) }
    assert_raise(Errno::ENOENT) { Cumo.save(path("no/a.npy"), one) }
    assert_raise(Errno::EISDIR) { Cumo.load(@folder) }
    assert_raise(Errno::EISDIR) { Cumo.save(@folder, one, format: :npy) }
  end

  test "threads load at once" do
    arrays = Array.new(3) { |index| Cumo::Int32.new(1_200_001).seq(index) }
    threads = arrays.map.with_index { |array, index| Thread.new { round_trip("#{index}.npy", array) } }
    assert_equal([0] * 3, threads.zip(arrays).map { |thread, array| thread.value.ne(array).count_true })
  end
end
