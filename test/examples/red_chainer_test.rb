# frozen_string_literal: true

require_relative "../test_helper"
require "tmpdir"

class RedChainerTest < Test::Unit::TestCase
  IMAGES = 500
  SIDE = 10

  setup { @folder = Dir.mktmpdir }
  teardown { FileUtils.remove_entry(@folder) }

  # Each image has one bright row, whose number is its label.
  def write_split(split)
    labels = Array.new(IMAGES) { |index| index % SIDE }
    pixels = labels.flat_map { |label| Array.new(SIDE * SIDE) { |position| position / SIDE == label ? 255 : 0 } }
    File.binwrite("#{@folder}/#{split}-images-idx3-ubyte", [0x803, IMAGES, SIDE, SIDE, *pixels].pack("N4C*"))
    File.binwrite("#{@folder}/#{split}-labels-idx1-ubyte", [0x801, IMAGES, *labels].pack("N2C*"))
  end

  def run_example(*arguments)
    script = File.join(ROOT, "examples/red_chainer/mnist.rb")
    run_ruby("ARGV.replace(#{["--data", @folder, *arguments]}); load #{script.dump}", CUMO_TEST_DEVICES: 1)
  end

  data("renamed" => [], "unchanged" => %w[--gpu 0])
  test "the example learns, and waits for the device a few times an iteration" do |arguments|
    %w[train t10k].each { |split| write_split(split) }
    output, errors, status = run_example("--iterations", "10", *arguments)
    assert_predicate(status, :success?, errors)
    assert_include(output, "Test accuracy: 100.00%")
    assert_operator(Float(output[/per iteration: (\S+)/, 1]), :<=, 8)
  end

  test "a folder without the data is named in the error" do
    _, errors, status = run_example
    assert_false(status.success?)
    assert_include(errors, "#{@folder} has no train-images")
  end
end
