# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/file_samples"
require "cumo/files" # Loading it may write a warning, which the tests would take for a save's write.

# What a file holds when its arrays are written during the save, and what is left when the save is killed.
class FilesConsistencyTest < Test::Unit::TestCase
  include FileSamples

  # More than a saver takes at once.
  ROWS = 1_100_000

  SAVERS = {
    "a.npy" => "Cumo.save(path, array)", "a.npz" => "Cumo.save(path, array:)", "a.csv" => "Cumo.savetxt(path, array)",
    "a.safetensors" => "Cumo.save(path, array:)", "a.json" => "Cumo.profile { 50.times { array.sum } }.save_trace(path)"
  }.freeze

  # The system ends the process in mid-write. As with SIGKILL, no Ruby code runs.
  KILLED_AT_1000_BYTES = <<~RUBY
    Process.setrlimit(:CORE, 0)
    Process.setrlimit(:FSIZE, 1000)
    trap("XFSZ", "SYSTEM_DEFAULT")
  RUBY

  NO_NAMELESS_FILES = <<~RUBY
    File.singleton_class.prepend(Module.new do
      def new(path, flags, *) = flags.allbits?(File::TMPFILE) ? raise(Errno::EOPNOTSUPP) : super
    end)
  RUBY

  # Another thread runs +action+ after each of the block's calls to one of these methods.
  def after_each(methods, action, &)
    trace = TracePoint.new(:c_return) { Thread.new(&action).join if methods.include?(_1.method_id) }
    trace.enable(target_thread: Thread.current, &)
  end

  def saved(name, data)
    Cumo.save(path(name), name.end_with?("npy") ? data : { data: })
    Cumo.load(path(name)).then { _1.is_a?(Hash) ? _1.fetch("data") : _1 }
  end

  data(:format, %w[npy npz safetensors])
  data(:write, %i[fill add element part free])
  test "a write during a save does not reach the file" do |data|
    array = Cumo::Int64.new(ROWS).seq.evaluate
    write = { fill: -> { array.fill(7) }, add: -> { array.inplace + 1 }, element: -> { array[-1] = 7 },
              part: -> { array[-9..] = 7 }, free: -> { array.free } }.fetch(data[:write])
    loaded = after_each(%i[write], write) { saved("a.#{data[:format]}", array) }
    assert_equal(0, loaded.ne(Cumo::Int64.new(ROWS).seq).count_true)
  end

  data("a range" => -> { _1[1.., true] }, "a column" => -> { _1[true, 1] }, "transposed" => :transpose.to_proc,
       "reversed" => :reverse.to_proc, "listed" => -> { _1[true, [1, 0]] })
  test "nor when a view is saved" do |view|
    array = Cumo::Int64.new(ROWS, 2).seq
    [-> { array[-1, true].inplace + 1 }, -> { array.inplace + 1 }].each do |write|
      expected = view.call(array).to_binary
      assert_true(expected == after_each(%i[write], write) { saved("a.npy", view.call(array)) }.to_binary)
    end
  end

  test "nor with bits, swapped bytes or memory that another library shares" do
    bits = Cumo::Bit.zeros(70)
    swapped = Cumo::Int32[1, 2].swap_byte
    shared = Cumo::Int32[1, 2]
    other = Cumo.from_dlpack(shared.to_dlpack)
    write = -> { [bits, swapped, other].each { _1.fill(1) } }
    after_each(%i[write], write) { Cumo.save(path("a.npz"), bits: bits[3..], swapped:, shared:) }
    assert_equal([[0] * 67, [1, 2], [1, 2]], Cumo.load(path("a.npz")).values.map(&:to_a))
  end

  test "nor in a table of text" do
    array = Cumo::Int32.zeros(9000, 2)
    after_each(%i[write], -> { array.inplace + 1 }) { Cumo.savetxt(path("a.csv"), array) }
    assert_equal(["0,0\n"], File.readlines(path("a.csv")).uniq)
  end

  data(:format, %w[npz safetensors csv])
  test "all the arrays in a file are of one moment" do |data|
    arrays = %w[a b c].to_h { [_1, Cumo::Int32.zeros(2000)] }
    name = path("a.#{data[:format]}")
    after_each(%i[write dup is_a? shape], -> { arrays.each_value { _1.inplace + 1 } }) do
      data[:format] == "csv" ? Cumo.savetxt(name, arrays) : Cumo.save(name, arrays)
    end
    loaded = data[:format] == "csv" ? Cumo.loadtxt(name, by_name: true) : Cumo.load(name)
    assert_equal(1, loaded.values.flat_map(&:to_a).uniq.size)
  end

  test "to_binary and Marshal give one moment's values" do
    array = Cumo::Int32.zeros(500, 1000)
    writer = Thread.new { 30.times { array.inplace + 1 } }
    copies = Array.new(5) { [Cumo::Int32.from_binary(array.transpose.to_binary), Marshal.load(Marshal.dump(array))] }
    writer.join
    assert_equal([0] * 10, copies.flatten(1).map(&:ptp))
  end

  test "when nobody writes, a save copies nothing, and neither does the next write" do
    array = (Cumo::Int64.new(ROWS).seq * 2).evaluate
    assert_stats(launches: 0, allocations: 0) do
      after_each(%i[write], -> { Cumo.synchronize }) { Cumo.save(path("a.npz"), all: array, part: array[5..]) }
    end
    assert_stats(launches: 1, allocations: 0) { (array[1..].inplace + 1).evaluate }
  end

  test "a file that is written to while it loads is refused" do
    Cumo.save(path("a.npy"), Cumo::Int8[1, 2])
    File.utime(0, 0, path("a.npy"))
    write = -> { File.open(path("a.npy"), "r+b") { _1.pwrite("\7", _1.size - 1) } }
    assert_refused(/a.npy: the file was written to/) { after_each(%i[pread], write) { Cumo.load(path("a.npy")) } }
  end

  def needs_nameless_files
    File.new(@folder, File::WRONLY | File::TMPFILE).close
  rescue SystemCallError
    omit("needs a file system with O_TMPFILE")
  end

  def save_and_die(name, prelude = "")
    code = "require 'cumo'; path = #{path(name).dump}; array = Cumo::DFloat.new(2000).seq"
    *, status = run_ruby([code, prelude, KILLED_AT_1000_BYTES, SAVERS.fetch(name)].join("\n"), **PLAIN_CPU)
    assert_equal(Signal.list["XFSZ"], status.termsig)
  end

  data(:name, SAVERS.keys)
  test "a save that is killed leaves nothing, and the old file" do |data|
    needs_nameless_files
    save_and_die(data[:name])
    assert_empty(Dir.children(@folder))
    file(data[:name], "old")
    save_and_die(data[:name])
    assert_equal([[data[:name]], "old"], [Dir.children(@folder), File.read(path(data[:name]))])
  end

  test "where a file must have a name, a later save removes those that are abandoned" do
    save_and_die("a.npy", NO_NAMELESS_FILES)
    abandoned = Dir.children(@folder).map { path(_1) }
    locked, recent, foreign = [".cumo-#{"0" * 16}.tmp", ".cumo-#{"1" * 16}.tmp", ".cumo-a.tmp"].map { file(_1, "") }
    File.utime(0, 0, *abandoned, locked, foreign)
    File.open(locked, "r+") do |held|
      held.flock(File::LOCK_EX)
      in_child("#{NO_NAMELESS_FILES}Cumo.save(#{path("a.npy").dump}, Cumo::Int8[1])", **PLAIN_CPU)
    end
    assert_equal([1, [1]], [abandoned.size, Cumo.load(path("a.npy")).to_a])
    assert_equal([locked, recent, foreign, path("a.npy")], Dir.children(@folder).sort.map { path(_1) })
  end

  test "a save that replaces a file removes what a killed one left between its link and its rename" do
    File.utime(0, 0, file(".cumo-#{"0" * 16}.tmp", "abandoned"))
    Cumo.save(file("a.npy", "old"), Cumo::Int8[1])
    assert_equal(["a.npy"], Dir.children(@folder))
  end

  test "a file system with no hard links still takes a save" do
    in_child(<<~RUBY, **PLAIN_CPU)
      Cumo.const_get(:FileRoutines).define_singleton_method(:link_open_file) { |*| raise Errno::EPERM }
      Cumo.save(#{file("a.npy", "old").dump}, Cumo::Int8[1])
    RUBY
    assert_equal([["a.npy"], [1]], [Dir.children(@folder), Cumo.load(path("a.npy")).to_a])
  end
end
