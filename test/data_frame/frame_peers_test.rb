# frozen_string_literal: true

# Runs in one configuration.
require "tmpdir"
require_relative "../test_helper"
require_relative "../support/python_session"

# Runs the tests in peers/, which need processes of their own. ARROW_RUBY names a Ruby that has red-arrow.
class FramePeersTest < Test::Unit::TestCase
  include PythonSession

  FILES = <<~PYTHON
    import pyarrow as pa, pyarrow.csv, pyarrow.ipc, pyarrow.parquet
    table = pa.table({"n": [1, None, 3], "s": ["b", "a", None]})
  PYTHON

  def lacks(what) = switch_on?("CUMO_TEST_PEERS") ? flunk("needs #{what}") : omit("needs #{what}")

  def assert_passes(ruby, file, **variables)
    environment = variables.transform_keys(&:to_s)
    output, status = Open3.capture2e(environment, ruby, "-I#{ROOT}/lib", "#{__dir__}/../peers/#{file}")
    assert_block(output[0, 8000]) { status.success? && output.match?(/^[1-9]\d* tests.* 0 omissions/) }
  end

  test "pyarrow, through the C Data Interface" do
    library, home, paths = python(<<~PYTHON)
      import glob, sys, sysconfig, pyarrow
      found = glob.glob(f"{sysconfig.get_config_var('LIBDIR')}/libpython{sysconfig.get_python_version()}.so*")
      result = [min(found, default=None), sys.base_prefix, ":".join(sys.path)]
    PYTHON
    lacks("Python as a shared library") unless library
    assert_passes(RbConfig.ruby, "pyarrow.rb", LIBPYTHON: library, PYTHONHOME: home, PYTHONPATH: paths)
  end

  test "red-arrow, and the files that it shares with pyarrow" do
    ruby = ENV.fetch("ARROW_RUBY") { lacks("red-arrow") }
    Dir.mktmpdir do |folder|
      python(<<~PYTHON, folder:)
        #{FILES}
        pa.parquet.write_table(table, f"{folder}/theirs.parquet", row_group_size=2)
        pa.csv.write_csv(table, f"{folder}/theirs.csv")
        with pa.ipc.new_file(f"{folder}/theirs.arrow", table.schema) as writer:
            writer.write_table(table, 2)
        odd = pa.table({"half": pa.array([1.5]).cast("float16"), "span": pa.array([1], pa.duration("s"))})
        with pa.ipc.new_file(f"{folder}/odd.arrow", odd.schema) as writer:
            writer.write_table(odd)
      PYTHON
      assert_passes(ruby, "red_arrow.rb", FRAME_FILES: folder)
      assert_equal([{ "n" => [1, nil, 3], "s" => ["b", "a", nil] }] * 3, python(<<~PYTHON, folder:))
        #{FILES}
        text = pa.csv.read_csv(f"{folder}/ours.csv", convert_options=pa.csv.ConvertOptions(strings_can_be_null=True))
        copies = [pa.parquet.read_table(f"{folder}/ours.parquet"), pa.ipc.open_file(f"{folder}/ours.arrow").read_all(), text]
        result = [copy.to_pydict() for copy in copies]
      PYTHON
    end
  end

  test "without red-arrow, the gem to install is named" do
    message = in_child(<<~RUBY)
      frame = Cumo::DataFrame.new(a: [1])
      $LOAD_PATH.clear
      Gem::Specification.all = [] if defined?(Gem)
      begin frame.to_arrow; rescue LoadError => e then e.message end
    RUBY
    assert_match(/needs the gem red-arrow/, message)
  end
end
