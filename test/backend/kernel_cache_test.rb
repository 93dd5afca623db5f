# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "tmpdir"

class KernelCacheTest < Test::Unit::TestCase
  DAMAGE = {
    "empty" => ->(_bytes) { "" },
    "truncated" => ->(bytes) { bytes[0, bytes.size / 2] },
    "corrupt" => ->(bytes) { bytes.tap { bytes.setbyte(200, bytes.getbyte(200) ^ 1) } }
  }.freeze

  setup do
    @folder = Dir.mktmpdir
    needs_gpu
  end
  teardown { FileUtils.remove_entry(@folder) }

  # How many kernels a new process compiles on its way to the right answer.
  def compiles(folder = @folder, dtype: :SFloat, prelude: nil)
    code = "#{prelude}\n[(Cumo::#{dtype}.new(90_000).seq * 2)[-1], Cumo.stats[:compiles]]"
    last, count = in_child(code, CUMO_CACHE_DIR: folder)
    assert_equal(179_998, last)
    count
  end

  test "a second process compiles nothing, unless its dtype differs" do
    assert_equal([true, false, true], [compiles, compiles, compiles(dtype: :Int32)].map(&:positive?))
  end

  data(:damage, DAMAGE.keys)
  test "a damaged entry is compiled again and replaced" do |data|
    first = compiles
    Dir.glob("#{@folder}/*").each { |path| File.binwrite(path, DAMAGE[data[:damage]].call(File.binread(path))) }
    assert_equal([first, 0], [compiles, compiles])
  end

  test "a folder that cannot be made costs only the compiles" do
    File.write("#{@folder}/file", "")
    assert_equal([true, true], Array.new(2) { compiles("#{@folder}/file/cache").positive? })
  end

  test "so does one that cannot be written to" do
    assert_equal([true, true], Array.new(2) { compiles("/proc/self").positive? })
  end

  test "a full disk costs only the compiles, and keeps no piece of an entry" do
    fill_disk = "Cumo.backend; trap('XFSZ', 'IGNORE'); Process.setrlimit(:FSIZE, 100)"
    assert_equal([true, []], [compiles(prelude: fill_disk).positive?, Dir.children(@folder)])
  end

  test "sixteen processes share one cache" do
    counts = Array.new(16) { Thread.new { compiles } }.map(&:value)
    assert_equal([counts.max, 0], [Dir.children(@folder).size, compiles])
  end
end
