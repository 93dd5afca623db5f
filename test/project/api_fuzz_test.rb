# frozen_string_literal: true

require "tmpdir"
require_relative "../test_helper"
require_relative "../fuzz/api_argument_fuzzer"

# The fuzzer of the public methods must reach each, and notice what goes wrong.
# Runs in one configuration.
class ApiFuzzTest < Test::Unit::TestCase
  def play(code) = Dir.mktmpdir { |folder| Fuzz::Scene.new(code).play(folder) }

  # What a case of DFloat#fill makes of these calls, the last of which it draws again and again.
  def accepted?(*calls)
    number = Fuzz::PublicMethods::GROUPS.index { |group| group.include?([Cumo::DFloat, :instance, :fill]) }
    Dir.mktmpdir do |folder|
      fuzzer = Fuzz::Api.new(1, number, "#{folder}/input")
      fuzzer.define_singleton_method(:input) { calls.one? ? calls.first : calls.shift }
      fuzzer.instance_variable_set(:@owner, Cumo::DFloat)
      fuzzer.accepted?
    end
  end

  test "the short run has a case for each public method" do
    cases = File.read("#{ROOT}/rakelib/fuzz.rake")[/with_defaults\(cases: "(\d+)"/, 1]
    assert_compare(Fuzz::PublicMethods::GROUPS.size, "<=", Integer(cases))
  end

  test "one round of cases reaches into each library, and a seed always gives the same calls" do
    numbers = 0...Fuzz::PublicMethods::GROUPS.size
    first, again = Array.new(2) { numbers.map { |number| Fuzz::Api.new(1, number, nil).input } }
    assert_equal(first, again)
    %i[[]= reshape! conv svd from_triplets binomial minimize group_by samples_in to_dlpack tile_kernel].each do |name|
      assert_compare(0, "<", first.grep(/, #{Regexp.escape(name.inspect)}[,)]/).size, name.to_s)
    end
  end

  data("an operand raises" => "attempt(Cumo::DFloat[1], :fill, 1 / 0)",
       "too few arguments" => "attempt(Cumo::DFloat[1], :fill)",
       "another class's method" => "attempt([1], :fill, 2)")
  test "a case draws calls until one enters its method, and fails if none does" do |miss|
    assert_true(accepted?(miss, "attempt(Cumo::DFloat[1], :fill, 2)"))
    assert_false(accepted?(miss, "attempt(Cumo::DFloat[1].freeze, :fill, 2)"))
    assert_raise_message(/none of \d+ calls entered/) { accepted?(miss) }
  end

  test "each hostile argument can be made" do
    plain = (Fuzz::Values::HOSTILE | Fuzz::Values::WRONG_KINDS).map { |code| code.gsub(/<[A-Z_]+>/, "1") }
    assert_empty(plain.reject { |code| makes?(code) })
  end

  def makes?(code)
    play("[#{code}]")
    true
  rescue Fuzz::Scene::Refused
    false
  end

  test "an ordinary exception is a refusal" do
    assert_raise(Fuzz::Scene::Refused) { play("attempt(Cumo::Int32[1], :/, 0)") }
  end

  test "a call that changes an operand and then raises is a fault" do
    assert_raise(Fuzz::Fuzzer::WrongAnswer) { play("attempt(Cumo::Int32[1], :then) { |a| a.fill(2) / 0 }") }
  end

  CARELESS = "Cumo::Int32[1].tap { |a| a.singleton_class.class_eval('def use(x, name) = x.__send__(name)', 'lib') }"

  data("nil" => "nil, :abs", "another dtype" => "Cumo::Bit[1], :sum", "the same dtype" => "Cumo::Int32[2], :isnan",
       "a method that no dtype has" => "itself_again, :split_words", "a BasicObject" => "BasicObject.new, :abs")
  test "an argument that surfaces as a NoMethodError is a fault" do |arguments|
    error = assert_raise(Fuzz::Fuzzer::WrongAnswer) { play("attempt(@receiver = #{CARELESS}, :use, #{arguments})") }
    assert_match(/NoMethodError/, error.message)
  end

  data("a method that the dtype lacks" => "attempt(Cumo::Bit[1], :deg2rad)",
       "an element's own arithmetic" => "attempt(Cumo::RObject[nil], :+, 1)",
       "the user's block" => "attempt(Cumo::Int32[1], :each) { |x| x.upcase }",
       "a method that every Object has" => "attempt(#{CARELESS}, :use, BasicObject.new, :inspect)")
  test "a NoMethodError that is not Cumo's doing is a refusal" do |code|
    assert_raise_message("NoMethodError") { play(code) }
  end

  test "a case of wrong arguments tries each position and keyword" do
    number = Fuzz::PublicMethods::GROUPS.index { |group| group.include?([Cumo::DFloat, :instance, :insert]) }
    calls = Dir.mktmpdir { |folder| Fuzz::ApiArgument.new(1, number, "#{folder}/input").input }
    [/:insert, nil, /, /:insert, .+, nil[,)]/, /axis: :a\)/].each { |wrong| assert_match(wrong, calls) }
  end

  test "a stack overflow is a fault" do
    assert_raise(SystemStackError) { play("attempt(1, :then) { raise SystemStackError }") }
  end

  data(:sly, %w[sly sly_number])
  test "a sly argument changes the receiver in the middle of the call" do |data|
    scene = Fuzz::Scene.new("@mischief = :free; attempt(@receiver = Cumo::Int32[1, 2], :[], [#{data[:sly]}(0)])")
    Dir.mktmpdir { |folder| scene.play(folder) }
    assert_raise(RuntimeError) { scene.itself_again.to_a }
  end

  test "the collector is stressed inside Cumo's calls, and only there" do
    stress = GcStress.new(Random.new(1), calls: 1, collections: 50, compactions: 0)
    array = Cumo::Int32.ones(5, 1)
    before = GC.count
    assert_false(stress.around { array.to_a && GC.stress })
    assert_compare(5, "<=", GC.count - before)
  end
end
