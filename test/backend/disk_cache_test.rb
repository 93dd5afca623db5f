# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "tmpdir"

# The kernel cache's files. These need a build with CUDA, but no GPU.
class DiskCacheTest < Test::Unit::TestCase
  PRELUDE = <<~RUBY
    def store(key) = Cumo::CUDA::Compiler.new.send(:store_cached, nil, key.to_s, key.to_s.ljust(50_000))
    def cached?(key) = Cumo::CUDA::Compiler.new.send(:load_cached, nil, key.to_s) == key.to_s.ljust(50_000)
  RUBY

  setup do
    @folder = File.join(Dir.mktmpdir, "cache")
    needs_nvrtc
  end
  teardown { FileUtils.remove_entry(File.dirname(@folder)) }

  def with_cache(code, mib: 1) = in_child(PRELUDE + code, CUMO_CACHE_DIR: @folder, CUMO_CACHE_MIB: mib)
  def files = Dir.glob("#{@folder}/*")

  test "the cache stays within its limit, and keeps what is in use" do
    kept = with_cache("100.times { |key| store(key) || cached?(0) }; [0, 1, 99].map { cached?(_1) }")
    assert_equal([true, false, true], kept)
    assert_includes((2**19)..(2**20), files.sum { File.size(_1) })
  end

  test "processes that each store little keep to the limit too" do
    with_cache("40.times { store(_1) }", mib: 10)
    assert_true(with_cache("store(40) || cached?(40)"))
    assert_operator(files.sum { File.size(_1) }, :<=, 2**20)
  end

  test "other files in the folder are left alone" do
    Dir.mkdir(@folder)
    names = %w[notes.cubin 0123456789abcdef.jpg].each { |name| File.write("#{@folder}/#{name}", "x" * (2**21)) }
    with_cache("30.times { store(_1) }")
    assert_empty(names - Dir.children(@folder))
  end

  test "a limit of 0 stores nothing" do
    assert_equal([false, []], [with_cache("store(1) || cached?(1)", mib: 0), files])
  end

  test "entries are private, and one that others could have written is not used" do
    with_cache("File.umask(0); store(1)")
    assert_equal([0o700, 0o600], [@folder, *files].map { File.stat(_1).mode & 0o777 })
    assert_true(with_cache("cached?(1)"))
    File.chmod(0o666, *files)
    assert_false(with_cache("cached?(1)"))
  end
end
