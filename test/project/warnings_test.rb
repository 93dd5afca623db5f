# frozen_string_literal: true

# Runs in one configuration.
require "tmpdir"
require_relative "../test_helper"
require_relative "../support/first_uses"

# Programs that run with ruby -w hear nothing from Cumo.
class WarningsTest < Test::Unit::TestCase
  PRINTING = <<~RUBY
    frame = Cumo::DataFrame.new(x: [1.5, nil], word: ["\\u6771", "a"], time: [Time.at(0.5), nil], flag: [true, false])
    [frame, frame[:word], Cumo::DFloat[[1, 2]], Cumo::Bit[1], Cumo::RObject["a"], Cumo::Sparse::CSR.eye(2),
     Cumo::Struct.new { int8 :a }.new(1)].each(&:inspect)
    frame.to_html
  RUBY

  test "no file warns as it loads, or when its library is used" do
    Dir.mktmpdir do |folder|
      _, errors, status = run_ruby(<<~RUBY)
        $VERBOSE = Warning[:deprecated] = true
        require "cumo"
        path = #{"#{folder}/file".dump}
        #{[*FirstUses::BY_FEATURE.values, PRINTING].inspect}.each { |code| eval(code) }
        Dir[#{"#{ROOT}/lib/**/*.rb".dump}].each { |file| require file }
      RUBY
      assert_true(status.success?, errors)
      assert_empty(errors.lines.grep(/#{Regexp.escape(ROOT)}.*warning/))
    end
  end
end
