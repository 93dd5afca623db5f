# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "json"
require "tmpdir"
require_relative "../../bench/harness/crew"
require_relative "../../bench/harness/row"
require_relative "../../bench/harness/scorecard"
require_relative "../../bench/harness/suites"
require_relative "../../bench/report/page"
require_relative "../../bench/ruby/cliffs/catalogue"
require_relative "../../bench/ruby/fingerprint"
require_relative "../../bench/ruby/programs"

# The benchmark's harness. Nothing here depends on how long real work takes.
class BenchTest < Test::Unit::TestCase
  CUMO = Bench::Library::CUMO
  REPLAY = Bench::Library::REPLAY
  NUMO, CUPY, COMPILED = Bench::Library::PEERS.values_at("numo", "cupy", "compile")

  # A worker that does what its row is called.
  ObedientLibrary = Struct.new(:name) do
    def key = name
    def host = self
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

  GpuSetup = Struct.new(:scratch) do
    def gpu? = true
    def in_turn? = false
    def fit(size) = size
  end

  # Stands in for Python. It crashes on the blur, and gives every other program the same wrong result.
  UNRELIABLE_PYTHON = <<~RUBY.freeze
    #!#{RbConfig.ruby}
    $stdout.sync = true
    puts '{"version": "1"}'
    $stdin.each_line do |line|
      abort "last words" if line["blur"]
      puts '{"seconds": 1, "fingerprint": [{"shape": [1], "samples": [0]}]}'
    end
  RUBY

  def reply(seconds, samples = [1.0, 2.0], shape: [2])
    { "seconds" => seconds, "fingerprint" => { "shape" => shape, "samples" => samples } }
  end

  def score(replies, **row)
    Bench::Scorecard.new({ Bench::Row.new(label: "work", elements: 100, **row) => replies }, gpu: true).rows.first
  end

  def bench(script, *arguments, **variables)
    environment = PLAIN_CPU.merge(variables).transform_keys(&:to_s)
    Open3.capture3(environment, RbConfig.ruby, "#{ROOT}/bench/#{script}.rb", *arguments)
  end

  # Runs whole programs at the smallest size, and gives their rows by label.
  def programs(folder, *arguments, **variables)
    bench("run", *%W[--only programs --max-size 1e4 --json #{folder}/run], *arguments, **variables)
    JSON.parse(File.read("#{folder}/run")).dig("suites", 0, "rows").to_h { |row| [row["label"], row] }
  end

  # Scores whole programs as if on a GPU. `replies` has those of each one. Gives each figure's label, value and verdict.
  def program_figures(*replies)
    suite = Bench::Suites::Programs.new(GpuSetup.new)
    rows = Bench::Scorecard.new(suite.rows.first(replies.size).zip(replies).to_h, gpu: true).rows
    suite.figures(rows, //).to_h { |figure| [figure["label"], figure.values_at("value", "met")] }
  end

  def fingerprints(*arrays) = JSON.parse(JSON.generate(arrays.map { |array| Bench::Fingerprint.whole(array) }))

  test "beside a GPU, a row is judged against the fastest eager peer on it" do
    row = score({ CUMO => reply(2), NUMO => reply(1), CUPY => reply(6), COMPILED => reply(1) },
                goals: { "eager" => 3, "torch.compile" => 0.97, "NumPy" => 1 }, bytes: 800, yardstick: true)
    assert_equal([[3, true], [0.5, false], [nil, nil]], row["goals"].map { _1.values_at("ratio", "met") })
    assert_equal([0.5, 0.5], row["ratios"].values_at("bandwidth", "best"))
    assert_empty(row["problems"])
  end

  test "Cumo.compile is judged against the best peer, is checked, and is no peer of plain code" do
    row = score({ CUMO => reply(8), REPLAY => reply(1, [1.0, 3.0]), CUPY => reply(4), COMPILED => reply(2) })
    assert_equal([0.5, 0.25, 2.0], row["ratios"].values_at("eager", "best", "compiled"))
    assert_match(/: Cumo.compile: sample 1 is 3.0/, row["problems"].first)
  end

  test "beside a GPU, the programs also run on the CPU, against NumPy and JAX there" do
    rows = Bench::SUITES.fetch("cpu_programs").new(GpuSetup.new).rows
    places = rows.map { |row| [row.peers, *row.variables.values_at("CUMO_BACKEND", "BENCH_DEVICE")] }
    assert_equal([[%w[numpy jax], "cpu", "cpu"]], places.uniq)
    assert_equal(Bench::Suites::Programs.new(GpuSetup.new).rows.map(&:work), rows.map(&:work))
  end

  test "plain and compiled programs have means of their own" do
    figures = program_figures({ CUMO => reply(4), REPLAY => reply(2), CUPY => reply(2) },
                              { CUMO => reply(4), REPLAY => reply(0.5), CUPY => reply(2) })
    assert_equal(["0.50×", false], figures["Plain, over the best peer, all, geometric mean of 2"])
    assert_equal(["2.00×", true], figures["Compiled, over the best peer, all, geometric mean of 2"])
  end

  test "memory is judged against the peer that needs least, and only plain code has the pool's allowance" do
    holding = ->(peak, looping = nil) { reply(1).merge("peak_bytes" => peak, "loop_bytes" => looping) }
    peers = { CUPY => holding.call(9e9), COMPILED => holding.call(1e8) }
    figures = program_figures({ CUMO => holding.call(1e7, 6e8), REPLAY => holding.call(1e8, 6e8), **peers },
                              { CUMO => holding.call(1e7, 8e8), REPLAY => holding.call(9e7, 6e8), **peers })
    peaks = figures.values_at(*figures.keys.grep(/peak/))
    assert_equal([["2 of 2", true], ["0 of 2", false], ["1 of 2", false]], peaks)
  end

  test "each program is in one suite, with the held-out ones apart" do
    tuned, held_out = Bench::SUITES.values_at("programs", "unseen").map { _1.new(GpuSetup.new).rows.map(&:work) }
    assert_equal(Bench::Programs::ALL.keys.sort, (tuned + held_out).sort)
    assert_equal(Bench::Programs::Unseen.public_instance_methods(false).map(&:to_s).sort, held_out.sort)
  end

  data("value" => [[1.0, 2.1], [2]], "NaN" => [[1.0, Float::NAN], [2]], "shape" => [[1.0, 2.0], [2, 1]])
  test "a peer that disagrees is a problem" do |(samples, shape)|
    row = score({ CUMO => reply(1), CUPY => reply(1, samples, shape:) })
    assert_match(/\Awork, n = 100: CuPy: /, row["problems"].first)
  end

  test "the check of a program sees every result, and elements between the samples" do
    large = Cumo::SFloat.new(1000).fill(1e6)
    small = Cumo::SFloat.ones(1000)
    difference = ->(*arrays) { Bench::Agreement.difference(fingerprints(large, small), fingerprints(*arrays), 1e-4) }
    assert_nil(difference.call(large, small))
    assert_match(/\Ain result 1, sample 64 /, difference.call(large, small.dup.tap { |array| array[1] = 0 }))
    assert_match(/1 results, but Cumo has 2/, difference.call(large))
  end

  data(:name, Bench::Programs::ALL.keys)
  test "a program gives Numo's results, plain and compiled, also when it is called again" do |data|
    plain, replayed, theirs = [[Cumo, false], [Cumo, true], [Numo, false]].map do |xm, compiled|
      program = Bench::Programs.build(data[:name], xm, 10_000, compiled:).tap(&:call)
      fingerprints(*[program.call].flatten.map { |array| Cumo::SFloat.cast(array.to_a) })
    end
    assert_nil(Bench::Agreement.difference(plain, theirs, 1e-4))
    assert_nil(Bench::Agreement.difference(replayed, theirs, 1e-4))
  end

  test "a program's peak is its operands and one result, whatever was left by making them or by the program before" do
    Dir.mktmpdir do |folder|
      row = programs(folder, *%w[--peers none --rows Layer|Black --max-size 1.1e6]).fetch("Black-Scholes")
      %w[Cumo Cumo.compile].each do |name|
        # A stale word on the stack may keep one more result from the collector.
        assert_include([4, 5], (row["peak_bytes"][name] / (4 * 1.1e6)).round(1))
        assert_operator(row["loop_bytes"][name], :>=, row["peak_bytes"][name])
      end
    end
  end

  test "the compiled training step agrees with the plain one" do
    Dir.mktmpdir do |folder|
      output, errors, status = bench("run", *%W[--only mnist --peers none --json #{folder}/run])
      assert_predicate(status, :success?, output + errors)
      row = JSON.parse(File.read("#{folder}/run")).dig("suites", 0, "rows", 0)
      assert_equal(%w[Cumo Cumo.compile], row["seconds"].keys)
    end
  end

  test "long loops report what they count and hold" do
    output, errors, status = bench("run", *%w[--only loops --max-size 1e4 --rows], "rate, compiled|never read")
    assert_predicate(status, :success?, errors)
    assert_match(/compiled: compiles, schedules, traces +\| +0, [0?], 0 \|/, output)
    assert_match(/never read: growth of a pool of \d+ MiB +\| +\d+ MiB \|/, output)
  end

  test "a compiler's failure costs one cell, and its saved figures are compared and checked later" do
    Dir.mktmpdir do |folder|
      File.write("#{folder}/python", UNRELIABLE_PYTHON, perm: 0o700)
      options = %W[--rows blur|Heat --peer-file #{folder}/peers]
      measured = programs(folder, *options, "--peers", "jax", PYTHON: "#{folder}/python")
      assert_include(measured["5 by 5 blur"]["problems"].first, "last words")
      [measured, programs(folder, *options, "--peers", "none")].each do |rows|
        blur, heat = rows.values_at("5 by 5 blur", "Heat stencil, 4 steps")
        assert_equal([{ "JAX" => "failed" }, %w[Cumo Cumo.compile]], [blur["notes"], blur["seconds"].keys])
        assert_equal(1.0 / heat["seconds"]["Cumo"], heat["ratios"]["best"])
        assert_include(heat["problems"].first, "JAX: the shape is [1]")
      end
    end
  end

  test "a file of peers' figures that is missing or is something else is refused" do
    { "#{__dir__}/nothing" => "No such file", __FILE__ => "not written by --peer-file" }.each do |path, message|
      _, errors, status = bench("run", *%W[--only programs --peers none --peer-file #{path}])
      assert_false(status.success?)
      assert_include(errors, message)
    end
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
      assert_match(/^\| Heat stencil, 4 steps +\| 1e4 \|( +[\d.]+ \|){2} +[\d.]+× \|$/, markdown)
      assert_include(File.read("#{folder}/chart", encoding: "UTF-8"), "Heat stencil")
    end
  end

  test "a page's blocks are filled from the results, and the rest of it is kept" do
    rows = [[10, 1], [1000, 4]].map do |elements, seconds|
      score({ CUMO => reply(2), NUMO => reply(seconds) }, label: "a + b", elements:, goals: { "Numo" => 1 })
    end
    page = Bench::Page.new([], [{ "name" => "parity", "note" => "Warm.", "rows" => rows, "figures" => [] }])
    text = ->(table) { <<~PAGE }
      Before.
      <!-- bench: parity -->
      #{table}
      <!-- /bench -->
      <!-- bench: cpu -->
      Kept.
      <!-- /bench -->
    PAGE
    filled = text.call(<<~TABLE)

      Warm.

      | Over Numo |        10 |   1e3 |
      | --------- | --------: | ----: |
      | `a + b`   | **0.50×** | 2.00× |
    TABLE
    assert_equal([filled, filled], [page.fill(text.call("Stale.")), page.fill(filled)])
    assert_equal(%w[cpu], page.unfilled(filled))
  end

  test "an unknown suite is refused" do
    _, errors, status = bench("run", "--only", "main,nothing")
    assert_false(status.success?)
    assert_include(errors, "nothing")
  end
end
