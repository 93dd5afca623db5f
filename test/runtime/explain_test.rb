# frozen_string_literal: true

require_relative "../test_helper"
require "stringio"
require "tmpdir"

class ExplainTest < Test::Unit::TestCase
  SHAPE = [400, 250].freeze
  SIZE = 100_000

  setup { @a, @b = Array.new(2) { |seed| sample(Cumo, :SFloat, SHAPE, seed: seed).evaluate } }

  def plan_of(&) = Cumo.explain(out: nil, &)

  def launches_of(&) = plan_of(&).launches

  def line(number) = "#{__FILE__}:#{number}"

  def reasons(launches) = launches.map { |launch| launch.stores.map(&:reason) }

  test "a kernel has its lines, its ops, its bytes and what it stores" do
    needs_fusion
    first = __LINE__ + 2
    launch, *others = launches_of do
      product = @a * @b
      result = Cumo::NMath.sqrt(product.abs + 1)
      result.evaluate
    end
    assert_equal([[], 1, :map, 1, SHAPE, (0 if device_count.positive?), 12 * SIZE, [], false],
                 [others, *%i[number kind phases shape device bytes sources other_thread?].map { launch.send(_1) }])
    assert_equal([[line(first), "product = @a * @b", %i[*]],
                  [line(first + 1), "result = Cumo::NMath.sqrt(product.abs + 1)", %i[abs + sqrt]]],
                 launch.parts.map { |part| [part.location, part.text, part.ops] })
    assert_equal([[Cumo::SFloat, SIZE, :demanded, line(first + 1), line(first + 2)]],
                 launch.stores.map { |store| [store.dtype, store.size, store.reason, store.location, store.cause] })
  end

  test "it prints the plan, and computes what the block leaves pending" do
    needs_fusion
    assert_equal(<<~TEXT, run_ruby(<<~RUBY, CUMO_BACKEND: "cpu", CUMO_TEST_DEVICES: nil).first)
      Cumo plan. Launches: 2. Moved: 1.2 MB.

      1. reduction over [100000] on the host, moves 400 kB
         -e:4
           ops: + (2), max
         stores 1 SFloat of -e:4: a reduction's result

      2. map over [100000] on the host, moves 800 kB, reads from 1
         -e:5
           ops: -
         stores 100000 SFloat of -e:5: needed at line 3
      #<Cumo::Profile::Plan launches=2>
    TEXT
      require "cumo"
      x = Cumo::SFloat.new(100_000).seq.evaluate
      plan = Cumo.explain do
        top = (x + 1 + 2).max(keepdims: true).evaluate
        x - top
      end
      p plan
    RUBY
  end

  test "it prints where it is told to, and returns the block's value" do
    out = StringIO.new
    plan = Cumo.explain(out: out) { @a + 1 }
    assert_equal([plan.to_s, @a + 1, 0], [out.string, plan.result, plan.omitted])
    assert_equal("Cumo plan. Launches: 0. Moved: 0 B.\n", plan_of { nil }.to_s)
    assert_raise(TypeError) { Cumo.explain(out: "plan.txt") { flunk } }
    assert_raise(ArgumentError) { Cumo.explain }
  end

  test "kernels that share a pass are one launch" do
    needs_fusion
    launches = launches_of { (@a - @a.max(axis: 1, keepdims: true)).sum(axis: 1) }
    assert_equal([[:phases, 2, SHAPE, []]], launches.map { [_1.kind, _1.phases, _1.shape, _1.sources] })
  end

  test "each store has its reason" do
    needs_fusion
    row = @a.flatten[0...2000].dup.evaluate
    assert_equal([%i[write]], reasons(launches_of { @b[1.., true] = @a[1.., true] + 3 }))
    assert_equal([%i[too_large], %i[demanded]], reasons(launches_of { 100.times.reduce(@a) { |x, _| x + 1 } }))
    assert_equal([%i[viewed], %i[reduction]], reasons(launches_of { (Cumo::NMath.exp(row[true, :new]) * row).sum }))
  end

  test "a library call reads from the launches that made its operands, and later ones from it" do
    needs_fusion
    launches = launches_of { (@a * 2).dot((@b + 1).transpose).cumsum + 1 }
    assert_equal([[:map, []], [:map, []], [:product, [1, 2]], [:scan, [3]], [:map, [4]]],
                 launches.map { |launch| [launch.kind, launch.sources] })
    product = launches[2]
    assert_equal([[1, 400, 250, 400], [[160_000, :immediate]], [[line(__LINE__ - 4), []]]],
                 [product.shape, product.stores.map { [_1.size, _1.reason] },
                  product.parts.map { [_1.location, _1.ops] }])
  end

  test "a read follows the last write, and nothing from before the block or from memory that was reused" do
    needs_fusion
    earlier = plan_of { @a + 1 }.result
    bytes = @a.to_binary
    launches = launches_of do
      (earlier * 2).evaluate.free
      fresh = Cumo::SFloat.from_binary(bytes, SHAPE)
      2.times { |row| fresh.tap { _1[row, true] = row }.evaluate }
      fresh.sum
    end
    assert_equal([[], [], [2], [3]], launches.map(&:sources))
  end

  test "small work is shown too" do
    launches = launches_of { (Cumo::DFloat[[1, 2], [3, 4]] + 1) * 2 }
    assert_equal([%i[+ *], [[2, 2]]], [launches.flat_map(&:parts).flat_map(&:ops), launches.map(&:shape).uniq])
    assert_equal((1...launches.size).to_a, launches.flat_map(&:sources))
  end

  test "it has each launch that the engine counts, and the bytes of a profile around it" do
    plan = profile = nil
    counts = stats_during do
      profile = Cumo.profile do
        plan = plan_of do
          m = (@a * 3).evaluate.tap { _1[1, 1] = 5 }
          [m.dot(m.transpose), m.sort, m[m.gt(0)], m.concatenate(m), Cumo::Int32.cast(m.abs).bincount].each(&:evaluate)
        end
      end
    end
    assert_equal([counts[:launches]] * 2, [plan.launches.size, profile.lines.sum(&:launches)])
    assert_empty(%i[product sort where join histogram] - plan.launches.map(&:kind))
    assert_in_epsilon(profile.lines.sum(&:bytes), plan.launches.sum(&:bytes), 0.01)
  end

  test "it nests in itself and around a profile" do
    inner = profile = nil
    outer = plan_of do
      sum = (@a + 1).evaluate
      inner = plan_of { 2.times { sum.max } }
      profile = Cumo.profile { sum.min }
    end
    assert_equal([[[], [1], [1], [1]], [[1, []], [2, []]], 1],
                 [outer.launches.map(&:sources), inner.launches.map { [_1.number, _1.sources] },
                  profile.lines.sum(&:launches)])
  end

  test "a long block keeps its first launches, and says how many more it had" do
    small = Cumo::DFloat[1, 2]
    plan = plan_of { 5007.times { (small + 1).evaluate } }
    assert_equal([5000, 7], [plan.launches.size, plan.omitted])
    [plan.to_s, plan.to_dot].each { |text| assert_include(text, "left out to bound the memory: 7.") }
    assert_equal([1, 0], plan_of { @a.sum }.then { [_1.launches.size, _1.omitted] })
  end

  test "a block that raises or breaks prints nothing, and leaves nothing on" do
    out = StringIO.new
    small = Cumo::DFloat[1, 2]
    assert_raise(Cumo::NArray::ShapeError) { Cumo.explain(out: out) { @a.sum && (@a + @a[1.., true]) } }
    Cumo.explain(out: out) { break }
    5000.times { (small + 1).evaluate }
    assert_equal(["", 1], [out.string, launches_of { @a.sum }.size])
  end

  test "other threads' launches are marked, and keep their own edges" do
    plan = plan_of do
      Array.new(4) { Thread.new { 25.times { (@a + 1).evaluate.max } } }.each(&:join)
      @a.min
    end
    maps, reductions = plan.launches.select(&:other_thread?).partition { |launch| launch.kind == :map }
    assert_equal([201, 100, maps.map { [_1.number] }], [plan.launches.size, maps.size, reductions.map(&:sources).sort])
    assert_equal(200, plan.to_s.scan("in another thread").size)
  end

  test "threads explain at the same time" do
    plans = Array.new(4) { Thread.new { Array.new(10) { plan_of { (@a + 1).evaluate.max } } } }.flat_map(&:value)
    edges = plans.map(&:launches).map do |launches|
      launches.flat_map { |launch| launch.sources.map { |source| [launches[source - 1].kind, launch.kind] } }.uniq
    end
    assert_equal([[%i[map reduction]]] * 40, edges)
  end

  test "an explanation may open while another thread runs a cached plan" do
    a = Cumo::DFloat.ones(300, 1000)
    worker = Thread.new { Array.new(150) { (Cumo::NMath.tanh(a * 99) + 1).sum(axis: 0).sum } }
    while worker.alive?
      sleep(0.01)
      plan_of { sleep(0.003) }
    end
    assert_equal([600_000], worker.value.uniq)
  end

  test "the graph has a node for each launch and an edge for each read" do
    dot = plan_of { (@a + 1).evaluate.then { |sum| [sum.max, sum.min] } }.to_dot
    assert_match(/\Adigraph plan \{\n.*\}\n\z/m, dot)
    assert_equal([%w[1 2 3], ["1 -> 2", "1 -> 3"]], [dot.scan(/^  (\d) \[label=/).flatten, dot.scan(/\d -> \d/)])
  end

  test "a file's name and its text stay text" do
    plan = Dir.mktmpdir do |folder|
      path = "#{folder}/odd \"\e\n\\N.rb"
      File.binwrite(path, "@a.sum # \"]; 7 -> 8 \\G &lt; \xFF\e#{"x" * 200}\n")
      plan_of { instance_eval("@a.sum", path, 1) } # rubocop:disable Style/EvalWithLocation
    end
    assert_match(/#{Regexp.escape("odd \"??\\N.rb:1  @a.sum # \"]; 7 -> 8 \\G &lt; \uFFFD?")}x{90}\.\.\.$/, plan.to_s)
    assert_include(plan.to_dot, "odd \\\"??\\\\N.rb:1  @a.sum # \\\"]; 7 -> 8 \\\\G &amp;lt; \uFFFD?x")
  end

  test "it works in a Ractor" do
    assert_true(in_child(<<~RUBY))
      Cumo.explain(out: nil) { nil }
      ractor = Ractor.new { Cumo.explain(out: nil) { Cumo::DFloat.new(9999).seq.sum }.to_dot }
      (ractor.respond_to?(:value) ? ractor.value : ractor.take).include?("reduction")
    RUBY
  end
end
