# frozen_string_literal: true

require_relative "../test_helper"

class ThreadsTest < Test::Unit::TestCase
  WORK = <<~RUBY
    numbers = Cumo::Int64.new(300, 300).seq % 17
    matrix = Cumo::DFloat.cast(numbers[0...40, 0...40]) + (Cumo::DFloat.eye(40) * 1000)
    cube = Cumo.kernel { |x| x * x * x }
    jobs = [
      -> { cube.call(numbers + 1).sum },
      -> { numbers.flatten.sort.cumsum[-1] },
      -> { numbers[numbers.gt(8)].size },
      -> { Cumo::DFloat.cast(numbers).dot(Cumo::DFloat.cast(numbers.transpose)).sum },
      -> { Cumo::Linalg.solve(matrix, matrix).sum.round(6) },
      -> { Cumo::Random::Generator.new(seed: 1).uniform(shape: [70_000]).sum },
      -> { Cumo::DataFrame.new(key: numbers.flatten).group_by(:key).aggregate(rows: :count).to_h },
      -> { Marshal.load(Marshal.dump(numbers)).max(axis: 0).to_a }
    ]
  RUBY

  test "eight threads that share arrays, and load each library at once, get the results of one" do
    results, expected = in_child(<<~RUBY)
      #{WORK}
      threads = Array.new(8) { |turn| Thread.new { (jobs.rotate(turn / 2) * 2).map(&:call).rotate(-(turn / 2)) } }
      [threads.map(&:value), jobs.map(&:call) * 2]
    RUBY
    assert_equal([expected] * 8, results)
  end

  test "a thread that asks for a library while another is loading it gets all of it" do
    sizes = in_child(<<~RUBY)
      late = nil
      opened = TracePoint.new(:class) do |point|
        next if late || point.self.name != "Cumo::DataFrame"

        late = Thread.new { Cumo.const_missing(:DataFrame) }
        Thread.pass until late.stop?
      end
      early = opened.enable(target_thread: Thread.current) { Cumo::DataFrame }
      [early, late.value].map { |frame| frame.new(key: [1, 2]).size }
    RUBY
    assert_equal([2, 2], sizes)
  end

  test "no update is lost, and no reader sees half of one" do
    a = Cumo::Int32.zeros(100_000)
    spreads = Array.new(8) { Thread.new { Array.new(10) { (a.inplace + 1) && a.ptp } } }.flat_map(&:value)
    assert_equal([[0], 80], [spreads.uniq, a[0]])
  end

  test "threads never draw the same random numbers" do
    generator = Cumo::Random::Generator.new(seed: 1)
    draws = Array.new(8) { Thread.new { [Cumo::DFloat.new(70_000).rand[0], generator.uniform(shape: [70_000])[0]] } }
    assert_equal(16, draws.flat_map(&:value).uniq.size)
  end
end
