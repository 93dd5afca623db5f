# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/arrow_structs"
require_relative "../support/frame_samples"

# Frames on a device that is not the current one.
class FrameDevicesTest < Test::Unit::TestCase
  include ArrowStructs
  include FrameSamples

  ROWS = 40_000 # Past every host limit.

  def numbers = Cumo::Int64.new(ROWS).seq

  def frame
    words = Frame.new(s: ["b", nil, "a"]).take(numbers % 3)[:s]
    Frame.new(n: numbers, s: words, x: Column.new(numbers % 7, type: :float64, valid: (numbers % 5).gt(0)))
  end

  def exchanged(frame) = Frame.import_arrow(*[memory, memory].tap { frame.export_arrow(*_1) })

  work = {
    "computed columns" => lambda do |f|
      f.assign(y: (2 - f[:x]).fill_null(1), k: 1, list: [*1..ROWS], late: f[:s] > "z", gap: f[:n].isnull,
               among: f[:s].isin(%w[a c]), masked: Column.new(f[:n], valid: [true, false] * (ROWS / 2)))
    end,
    "rows" => ->(f) { f.filter([true] * ROWS).tail(ROWS - 1).head(ROWS - 2).take(1..).sort_by(:s, x: :desc) },
    "groups" => ->(f) { f.group_by(:n, :x).aggregate(rows: :count, least: %i[min s], mean: %i[mean x]) },
    "join" => ->(f) { f.join(f.head(ROWS - 9), on: %i[n s], how: :left) },
    "join with nothing" => ->(f) { f.join(f.head(0), on: :n, how: :left) },
    "concat" => ->(f) { f.head(0).concat(f, f.assign(s: "c", x: 1)) },
    "construction" => ->(f) { Frame.new(list: [*1..ROWS], n: f[:n].to_narray) }
  }
  data(:work, work.keys)
  test "results stay on the frame's device" do |data|
    needs_devices(2)
    near, far = [0, 1].map { |id| work[data[:work]].call(frame.to_device(id)) }
    assert_equal([[0], [1]], [near, far].map { |result| result.names.map { result[_1].device }.uniq })
    assert_true(near == far.to_device(0))
  end

  test "a frame is read where it is" do
    needs_devices(2)
    near, far = [0, 1].map { |id| frame.to_device(id) }
    assert_equal(*[near, far].map { |f| [f.to_s, f[:x].to_s, f[:x].mean, f[:s].max, f == f.head(ROWS)] })
    assert_equal(1, far.drop(:s).to_narray(null: 0).device)
    assert_true(near == exchanged(far))
  end

  test "two devices do not mix" do
    needs_devices(2)
    near, far = [0, 1].map { |id| frame.to_device(id) }
    assert_refused(ArgumentError, /"n" on device 0 and "y" on device 1/) { near.assign(y: far[:n]) }
    assert_refused(ArgumentError, /device 0 and device 1/) { near.join(far, on: :n) }
    assert_equal(0, far[:n].to_device(0).device)
  end

  test "device 0 serves on either back end" do
    moved = sample_frame(3).to_device(0)
    assert_equal([sample_frame(3), (0 if device_count.positive?)], [moved, moved.device])
  end
end
