# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "json"
require "tmpdir"
require_relative "../../bench/harness/crew"
require_relative "../../bench/harness/row"
require_relative "../../bench/harness/scorecard"
require_relative "../../bench/ruby/cliffs/catalogue"

# The benchmark's harness. Nothing here depends on how long real work takes.
class BenchTest < Test::Unit::TestCase
  CUMO = Bench::Library::CUMO
  NUMO, CUPY, COMPILED = Bench::Library::PEERS.values_at("numo", "cupy", "compile")

  # A worker that does what its row is called.
  ObedientLibrary = Struct.new(:name) do
    def cpu_only? = true

    def command(_device)
      [RbConfig.ruby, "-e", <<~RUBY]
        $stdout.sync = true
        puts "{}"
        $stdin.each_line { |line| line["crash"] ? abort("last words") : line["hang"] ? sleep : puts('{"seconds": 1}') }
      RUBY
    end
  end

  BareSetup = Struct.new(:timeout, :absent, :versions, :device) do
    def variables(*) = {}
  end

  def reply(seconds, samples = [1.0, 2.0], shape: [2])
    { "seconds" => seconds, "fingerprint" => { "shape" => shape, "samples" => samples } }
  end

  def score(replies, **row)
    Bench::Scorecard.new({ Bench::Row.new(label: "work", elements: 100, **row) => replies }, gpu: true).rows.first
  end

  def bench(script, *arguments)
    Open3.capture3(PLAIN_CPU.transform_keys(&:to_s), RbConfig.ruby, "#{ROOT}/bench/#{script}.rb", *arguments)
  end

  test "beside a GPU, a row is judged against the fastest eager peer on it" do
    row = score({ CUMO => reply(2), NUMO => reply(1), CUPY => reply(6), COMPILED => reply(1) },
                goals: { "eager" => 3, "torch.compile" => 0.97, "NumPy" => 1 }, bytes: 800, yardstick: true)
    assert_equal([[3, true], [0.5, false], [nil, nil]], row["goals"].map { _1.values_at("ratio", "met") })
    assert_equal(0.5, row["ratios"]["bandwidth"])
    assert_empty(row["problems"])
  end

  data("value" => [[1.0, 2.1], [2]], "NaN" => [[1.0, Float::NAN], [2]], "shape" => [[1.0, 2.0], [2, 1]])
  test "a peer that disagrees is a problem" do |(samples, shape)|
    row = score({ CUMO => reply(1), CUPY => reply(1, samples, shape:) })
    assert_match(/\Awork, n = 100: CuPy: /, row["problems"].first)
  end

  test "a crash or a hang loses only its own row" do
    crew = Bench::Crew.new(BareSetup.new(60, {}, {}))
    run = ->(work, **options) { crew.run(ObedientLibrary.new("obedient"), Bench::Row.new(work:), **options) }
    assert_include(run.call("crash")["error"], "last words")
    assert_equal({ "seconds" => 1 }, run.call("answer"))
    assert_include(run.call("hang", timeout: 0.01)["error"], "no answer")
    assert_equal({ "seconds" => 1 }, run.call("answer"))
  ensure
    crew.stop
  end

  data("whole" => [[1024], [true], 4096], "step 2" => [[1024], [[0, 1023, 2]], 4096],
       "step 16" => [[1024], [[0, 1023, 16]], 2048], "reversed" => [[1024], [[1023, 0, -1]], 4096],
       "every other row" => [[32, 32], [[0, 31, 2], true], 2048], "3 of 4" => [[256, 4], [true, [0, 2, 1]], 4096])
  test "a view costs the sectors that it touches" do |(shape, index, bytes)|
    assert_equal(bytes, Bench::Cliffs::View.new(:SFloat, shape, index:).touched_bytes)
  end

  test "the sweep's check passes a right result and refuses a wrong one" do
    view = Bench::Cliffs::View.new(:Int32, [30, 20], order: [1, 0])
    [Bench::Cliffs::Combine.new("add", view, view.twin), Bench::Cliffs::Reduce.new("sum", view, :sum, 1)].each do |one|
      result = one.prepare.call
      assert_nil(one.verify(result))
      assert_raise(RuntimeError) { one.verify(result + 1) }
    end
  end

  test "a run is saved, and rendered as tables and a chart" do
    Dir.mktmpdir do |folder|
      _, errors, status = bench("run", *%W[--only main --peers numo --max-size 1e4 --rows Heat --json #{folder}/run])
      assert_predicate(status, :success?, errors)
      markdown, = bench("render", "#{folder}/run", "--svg", "#{folder}/chart")
      markdown.force_encoding("UTF-8")
      assert_match(/^\| `Heat stencil, 4 steps` +\| 1e4 \|( +[\d.]+ \|){2} +[\d.]+× \|$/, markdown)
      assert_include(File.read("#{folder}/chart", encoding: "UTF-8"), "Heat stencil")
    end
  end

  test "an unknown suite is refused" do
    _, errors, status = bench("run", "--only", "main,nothing")
    assert_false(status.success?)
    assert_include(errors, "nothing")
  end
end
