# frozen_string_literal: true

# frame_peers_test.rb runs this in a Ruby that has red-arrow and red-parquet.
require "test/unit"
require "tmpdir"
require "arrow"
require "cumo"
require_relative "../support/frame_samples"

class RedArrowTest < Test::Unit::TestCase
  include FrameSamples

  def setup = Dir.mktmpdir { |folder| yield(@folder = folder) }

  def path(name, text = nil) = File.join(@folder, name).tap { File.write(_1, text) if text }

  test "tables and batches convert" do
    table = Arrow::Table.new(n: [1, nil, 3], s: ["a", nil, "b"])
    assert_columns({ n: [nil, 3, 1], s: [nil, "b", "a"] }, Frame.from_arrow(table.concatenate([table]).slice(1, 3)))
    assert_columns({ n: [1, nil, 3] }, Frame.from_arrow(table.each_record_batch.first, columns: [:n]))
    assert_equal([[1.5, true], [nil, false]], Frame.new(x: [1.5, nil], b: [true, false]).to_arrow.raw_records)
    assert_refused(TypeError, /needs an Arrow::Table/) { Frame.from_arrow(5) }
  end

  test "a table outlives its frame" do
    tables = [0, 50].to_h { |size| [size, sample_frame(size).to_arrow] }
    GC.start
    tables.each { |size, table| assert_equal(sample_frame(size), Frame.from_arrow(table)) }
  end

  data(:format, %w[arrow arrows parquet])
  data(:size, [0, 50])
  test "a binary file keeps types, nulls and NaN" do |data|
    frame = sample_frame(data[:size])
    frame.save(path("a.#{data[:format]}"))
    assert_equal(frame, Frame.load(path("a.#{data[:format]}")))
  end

  data(:format, %w[csv tsv])
  test "a text file keeps the values" do |data|
    frame = sample_frame(50).assign(string: ["NA", "a,\t\"b\"\nc", nil, "007", "é"] * 10)
    frame.save(path("a.txt"), **data)
    assert_equal(frame, Frame.load(path("a.txt"), **data, types: frame.types))
  end

  test "CSV's types are inferred, and its nulls can be named" do
    file = path("a.csv", "n,x,day,gap\n1,NaN,2024-02-29,\nNA,,,\n")
    assert_equal(%w[string float64 date32 float64], Frame.load(file).types.values)
    assert_columns({ n: [1, nil], x: [NAN, nil] }, Frame.load(file, nulls: ["", "NA"], columns: %i[n x]))
    assert_raise(KeyError) { Frame.load(file, types: { m: :int8 }) }
  end

  test "a lone column keeps its null rows" do
    Frame.new(n: [1, nil, 3, nil]).save(path("a.csv"))
    assert_columns({ n: [1, nil, 3, nil] }, Frame.load(path("a.csv")))
  end

  test "a spreadsheet gets no formula" do
    frame = Frame.new("=a" => ["=1+1", "@x", nil, "ok"], "n" => [-1, -2, -3, -4])
    frame.save(path("a.csv"))
    assert_equal("'=a,n\n'=1+1,-1\n'@x,-2\n,-3\nok,-4\n", File.read(path("a.csv")))
    frame.save(path("a.csv"), escape_formulas: false)
    assert_equal(frame, Frame.load(path("a.csv")))
    Frame.new(s: ["\n=1"]).save(path("a.csv"))
    assert_columns({ s: ["'\n=1"] }, Frame.load(path("a.csv")))
  end

  test "a text file has times in UTC, whatever their zone" do
    moments = [Time.utc(1880), Time.utc(2024, 2, 29, 23)]
    frame = Frame.new(%w[+09:00 Asia/Tokyo].to_h { ["in #{_1}", Column.new(moments, type: "timestamp[s, tz=#{_1}]")] })
    frame.save(path("a.csv"))
    assert_equal([moments] * 2, Frame.load(path("a.csv")).to_h.values)
    assert_refused(ArgumentError, /needs a column/) { Frame.new.save(path("a.csv")) }
  end

  test "a column of empty cells takes the type of the one that follows it" do
    assert_columns({ s: [nil, "x"] }, Frame.load(path("a.csv", "n,s\n1,\n"), columns: :s).concat(Frame.new(s: ["x"])))
  end

  test "bad files are named" do
    { "a.csv" => "a,b\n1\n", "b.csv" => "a,a\n", "a.arrow" => "not Arrow", "a.parquet" => "PAR1" }.each do |name, text|
      assert_refused(Cumo::FileFormatError, /#{name}: /) { Frame.load(path(name, text)) }
    end
    assert_raise(Errno::ENOENT) { Frame.load(path("absent.csv")) }
    assert_refused(ArgumentError, /unknown format :xls/) { Frame.load(path("a.xls")) }
    assert_refused(ArgumentError, /unknown keyword/) { Frame.load(path("a.arrow"), nulls: []) }
  end

  test "a file that claims more rows than it holds is refused" do
    Frame.new(n: Cumo::Int8.zeros(777)).save(path("a.arrow"))
    damaged = File.binread(path("a.arrow")).gsub([777].pack("q"), [2**33].pack("q"))
    assert_raise(Cumo::FileFormatError) { Frame.load(path("b.arrow", damaged)) }
  end

  test "a save that fails leaves the old file" do
    file = path("a.parquet", "old")
    assert_raise(ArgumentError) { Frame.new("\0" => [1]).save(file) }
    assert_equal([["a.parquet"], "old"], [Dir.children(@folder), File.read(file)])
  end

  data(:format, %w[arrow parquet csv])
  test "a save that is killed leaves nothing" do |data|
    begin
      File.new(@folder, File::WRONLY | File::TMPFILE).close
    rescue SystemCallError
      next notify("needs a file system with O_TMPFILE")
    end
    system({ "CUMO_BACKEND" => "cpu" }, RbConfig.ruby, *$LOAD_PATH.map { "-I#{_1}" }, "-rcumo", "-e", <<~RUBY)
      Process.setrlimit(:CORE, 0)
      Process.setrlimit(:FSIZE, 1000)
      trap("XFSZ", "SYSTEM_DEFAULT")
      Cumo::DataFrame.new(n: [*0..2000]).save(#{path("a.#{data[:format]}").dump})
    RUBY
    assert_equal([Signal.list["XFSZ"], []], [Process.last_status.termsig, Dir.children(@folder)])
  end

  test "Parquet refuses a date or a time that its own units cannot count" do
    { "date64" => 86_400_000 << 32, "timestamp[s]" => 2**62 }.each do |type, count|
      frame = Frame.new(at: Column.new([count]).cast(type))
      assert_refused(RangeError, /"at".*does not fit/) { frame.save(path("a.parquet")) }
    end
  end

  test "types that red-arrow has no class for" do
    file = File.join(ENV.fetch("FRAME_FILES"), "odd.arrow")
    assert_refused(TypeError, /"span"/) { Frame.load(file) }
    Frame.load(file, columns: :half).save(path("a.csv"))
    assert_equal("half\n1.5\n", File.read(path("a.csv")))
  end

  # The test that started this process had pyarrow write these, and has it read the copies.
  test "pyarrow's files" do
    files = Dir.glob("theirs.*", base: ENV.fetch("FRAME_FILES")).map { File.join(ENV.fetch("FRAME_FILES"), _1) }
    assert_equal(3, files.size)
    files.each do |file|
      frame = Frame.load(file)
      assert_columns({ n: [1, nil, 3], s: ["b", "a", nil] }, frame)
      frame.save(file.sub(/theirs(?=\.\w+\z)/, "ours"))
    end
  end
end
