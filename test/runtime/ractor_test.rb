# frozen_string_literal: true

require "tmpdir"
require_relative "../test_helper"
require_relative "../support/first_uses"

# Runs in one configuration.
class RactorTest < Test::Unit::TestCase
  PRELUDE = <<~RUBY
    Warning[:experimental] = false
    def result_of(ractor) = ractor.respond_to?(:value) ? ractor.value : ractor.take
  RUBY

  # Ruby refuses these things in all Ractors but the main one, so no other error matters here.
  SWEEP = <<~RUBY
    def refusal
      yield
      nil
    rescue StandardError, NotImplementedError => e
      e.message if e.is_a?(Ractor::Error) || (e.is_a?(RuntimeError) && e.message.match?(/ractor/i))
    end

    def sweep(names)
      names.flat_map do |name|
        attempts(name).filter_map { |attempt| refusal(&attempt) }.uniq.map { |message| "\#{name}: \#{message}" }
      end
    end

    def attempts(name)
      [Cumo::DFloat, Cumo::Int32, Cumo::DComplex, Cumo::Bit, Cumo::RObject].flat_map do |dtype|
        make = -> { dtype[[1, 0], [1, 1]] }
        receivers = [make, -> { dtype }, -> { Cumo::NArray }, -> { Cumo::NMath }, -> { Cumo::Int32[[1, 0], [1, 1]].swap_byte }]
        receivers.select! { |receiver| receiver.call.respond_to?(name) }
        lists = [-> { [] }, -> { [1] }, -> { [1, 0] }, -> { [make.call] }, -> { [make.call, make.call] }]
        receivers.product(lists).map { |receiver, list| -> { receiver.call.public_send(name, *list.call) { 1 } } }
      end
    end
  RUBY

  def in_ractor(code) = in_child("#{PRELUDE}result_of(Ractor.new do\n#{code}\nend)", **PLAIN_CPU)

  test "each of Numo's methods works outside the main Ractor" do
    owners = [Numo::DFloat, Numo::Int32, Numo::DComplex, Numo::Bit, Numo::RObject, Numo::DFloat::Math]
    names = owners.flat_map { |owner| owner.instance_methods + owner.methods }.uniq - Class.methods
    names = (names | %i[inspect new dup == coerce]) - %i[debug= debug_info profile=]
    assert_equal([], in_child("#{PRELUDE}#{SWEEP}result_of(Ractor.new { sweep(#{names}) })", **PLAIN_CPU))
  end

  test "objects, Marshal, random numbers and the limits of inspect work there" do
    assert_equal([[Rational(3, 2)], 3, [1, 2], 3], in_ractor(<<~RUBY))
      Cumo::NArray.inspect_rows = 1
      [(Cumo::RObject[Rational(1, 2)] + 1).to_a, Cumo::Int32.zeros(9, 2).inspect.lines.size,
       Marshal.load(Marshal.dump(Cumo::Int32[1, 2])).to_a, Cumo::DFloat.new(3).rand.size]
    RUBY
  end

  test "a frozen array of the main Ractor works in others" do
    assert_equal([6, 6], in_child(<<~RUBY, **PLAIN_CPU))
      #{PRELUDE}
      shared = Ractor.make_shareable(Cumo::Int32[0, 1, 2] + 1)
      Array.new(2) { Ractor.new(shared) { |a| (a * 1).sum } }.map { result_of(_1) }
    RUBY
  end

  test "Linalg works there, once the main Ractor has loaded it" do
    assert_equal([[1.0, 0.5], [2.0, 1.0]], in_child(<<~RUBY, **PLAIN_CPU))
      #{PRELUDE}
      require "cumo/linalg"
      result_of(Ractor.new do
        a = Cumo::DFloat[[1, 0], [0, 2]]
        [Cumo::Linalg.solve(a, Cumo::DFloat[1, 1]).to_a, Cumo::Linalg.svdvals(a).to_a]
      end)
    RUBY
  end

  data(:feature, FirstUses::BY_FEATURE.keys)
  test "a library's require loads all that it needs there" do |data|
    Dir.mktmpdir do |folder|
      assert_equal(true, in_child(<<~RUBY, **PLAIN_CPU))
        #{PRELUDE}
        require "#{data[:feature]}"
        result_of(Ractor.new("#{folder}/a") { |path| #{FirstUses::BY_FEATURE[data[:feature]]} })
      RUBY
    end
  end

  test "once the libraries are required, each of their constants is loaded and shareable" do
    assert_equal([], in_child(<<~RUBY, **PLAIN_CPU))
      #{[*FirstUses::BY_FEATURE.keys, "cumo/cuda"]}.each { require _1 }
      source = Dir["#{Child::ROOT}/lib/**/*.rb"].map { File.read(_1, encoding: "UTF-8") }.join
      names = source.scan(/(?:^ *|autoload :)([A-Z]\\w*)(?: =|,) /).flatten.uniq
      ObjectSpace.each_object(Module).select { _1.name&.start_with?("Cumo") }.product(names).filter_map do |owner, name|
        next unless owner.const_defined?(name, false)

        "\#{owner}::\#{name}" if owner.autoload?(name, false) || !Ractor.shareable?(owner.const_get(name))
      end
    RUBY
  end
end
