# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/estimators"
require_relative "../../examples/support/renamed_gem"

class RumaleTest < Test::Unit::TestCase
  def self.startup = RenamedGem.use(*Estimators::GEMS)

  # The dump of what +code+ gives with the original Rumale. It asks for a fork of Numo, for which Numo stands in.
  def dump_from_numo(code)
    output, errors, status = run_ruby(<<~RUBY)
      require "numo/narray"
      require "support/estimators"
      $LOADED_FEATURES << "numo/narray/alt.rb"
      $LOAD_PATH.unshift(*#{Estimators::GEMS.map { |name| File.join(RenamedGem.path(name), "lib") }})
      $stdout.write(Marshal.dump(#{code}))
    RUBY
    assert_predicate(status, :success?, errors)
    output
  end

  def numo_answers(path)
    Marshal.load(dump_from_numo("Estimators.new(Numo, #{path.dump}).answers")) # rubocop:disable Security/MarshalLoad
  end

  data(:path, Estimators::CASES.keys)
  test "a renamed estimator gets Numo's answers" do |data|
    assert_same_value(numo_answers(data[:path]), Estimators.new(Cumo, data[:path]).answers, data[:path], 1e-9)
  end

  test "a model that was fitted and saved with Numo predicts the same with Cumo" do
    path = "neural_network/mlp_classifier"
    estimator = Estimators.new(Cumo, path)
    model = Cumo.load_numo(dump_from_numo("Estimators.new(Numo, #{path.dump}).fit"))
    assert_same_value(numo_answers(path), estimator.answers(model), path, 1e-9)
  end

  test "the example finds its clusters without Numo" do
    output, errors, status = run_ruby("load #{File.join(ROOT, "examples/rumale_k_means.rb").dump}; p defined?(Numo)")
    assert_predicate(status, :success?, errors)
    assert_match(/purity (100|99)\.\d%\nnil\n\z/, output)
  end

  test "a gem that is not installed is named in the error" do
    error = assert_raise(LoadError) { RenamedGem.use("rumale-absent") }
    assert_match(/rumale-absent is not installed/, error.message)
  end
end
