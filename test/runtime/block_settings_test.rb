# frozen_string_literal: true

require_relative "../test_helper"

# Cumo.with_tf32 and Device#with hold for their own block alone.
class BlockSettingsTest < Test::Unit::TestCase
  Runtime = Cumo::CUDA::Runtime
  # How to run a block with the setting on or off, and how to tell whether it is on.
  SETTINGS = {
    "TF32" => [->(on, &block) { Cumo.with_tf32(on, &block) }, -> { Cumo.tf32? }],
    "device" => [->(on, &block) { Cumo::CUDA::Device.new(on ? 1 : 0).with(&block) },
                 -> { Cumo::SFloat.new(100_000).seq.device == 1 }]
  }.freeze
  # TF32 cannot tell this from 1.
  FINE = 1 + (2.0**-13)

  def with(on, &) = SETTINGS.fetch(data_label).first.call(on, &)
  def on? = SETTINGS.fetch(data_label).last.call

  setup { needs_devices(2) if data_label == "device" }

  data(SETTINGS)
  test "blocks of two threads that overlap reach neither each other nor a third" do
    entered, *exits = Array.new(3) { Queue.new }
    threads = [true, false].zip(exits).map do |on, leave|
      Thread.new { [with(on) { (entered << true) && leave.pop && on? }, on?] }.tap { entered.pop }
    end
    seen = threads.zip(exits).map { |thread, leave| [on?, (leave << true) && thread.value] }
    assert_equal([[[false, [true, false]], [false, [false, false]]], false], [seen, on?])
  end

  data(SETTINGS)
  test "an Enumerator that pauses inside a block keeps its setting to itself" do
    paused = Enumerator.new { |results| with(true) { loop { results << on? } } }
    assert_equal([true, false, true, false], [paused.next, on?, with(false) { paused.next }, on?])
  end

  data(SETTINGS)
  test "blocks of two fibers may end in the order in which they began" do
    fibers = Array.new(2) { Fiber.new { with(true) { Fiber.yield || on? } }.tap(&:resume) }
    assert_equal([[true, true], false], [fibers.map(&:resume), on?])
  end

  data(SETTINGS)
  test "a thread or a fiber that a block starts is outside it" do
    assert_equal([false, false, true], with(true) { [Thread.new { on? }.value, Fiber.new { on? }.resume, on?] })
  end

  data(SETTINGS)
  test "the setting ends with its block, however that ends" do
    assert_raise(IOError) { with(true) { raise IOError } }
    catch(:out) { with(true) { throw :out } }
    assert_equal([false, [false, true]], [on?, with(true) { [with(false) { on? }, on?] }])
  end

  test "a device that is chosen inside a block ends with it, and one chosen outside holds for the thread's fibers" do
    needs_devices(2)
    seen = Thread.new do
      inside = Cumo::CUDA::Device.new(0).with { Runtime.cudaSetDevice(1) || Runtime.cudaGetDevice }
      [inside, Runtime.cudaGetDevice, Runtime.cudaSetDevice(1) || Fiber.new { Runtime.cudaGetDevice }.resume]
    end
    assert_equal([1, 0, 1], seen.value)
  end

  test "tf32= sets the default of every thread, which a block neither follows nor undoes" do
    assert_equal([false, true, true], in_child(<<~RUBY, CUMO_TF32: nil))
      [Cumo.with_tf32(false) { (Cumo.tf32 = true) && Cumo.tf32? }, Cumo.tf32?, Thread.new { Cumo.tf32? }.value]
    RUBY
  end

  test "a loader reads samples ahead with its caller's setting" do
    source = Object.new
    def source.size = 4
    def source.[](_) = Cumo.tf32? ? 1 : 0
    loader = Cumo::Data::Loader.new(source, batch_size: 2, resident: false)
    assert_equal([[1] * 4, [0] * 4], [true, false].map { |on| Cumo.with_tf32(on) { loader.flat_map(&:to_a) } })
  end

  test "a Ractor's block is its own" do
    assert_equal([false, true], in_child(<<~RUBY, CUMO_TF32: nil))
      ractor = Cumo.with_tf32 { Ractor.new { [Cumo.tf32?, Cumo.with_tf32 { Cumo.tf32? }] }.tap { Thread.pass } }
      Cumo.with_tf32 { ractor.respond_to?(:value) ? ractor.value : ractor.take }
    RUBY
  end

  test "a bad argument or a missing block changes nothing" do
    assert_raise(TypeError) { Cumo.with_tf32(nil) { flunk } }
    assert_raise(LocalJumpError) { Cumo.with_tf32 }
    assert_raise(Cumo::CUDA::RuntimeError) { Cumo::CUDA::Device.new(99).with { flunk } }
    assert_equal([false, 0], [Cumo.tf32?, Runtime.cudaGetDevice])
  end

  # Waking a thread for nothing makes a deputy run its call again.
  data("planned" => 512, "large" => 2048)
  test "products of threads that overlap each follow their own block, also when they start again" do |side|
    needs_gpu
    omit_if(Cumo::CUDA::Device.new(0).compute_capability.to_i < 80, "needs a card with TF32")
    threads = [true, false].map do |allowed|
      left = Cumo::SFloat.new(side, side).fill(FINE)
      Thread.new { Cumo.with_tf32(allowed) { Array.new(50) { left.dot(Cumo::SFloat.eye(side)).max }.uniq } }
    end
    threads.each { wake(_1) } while threads.any?(&:alive?)
    assert_equal([[1], [FINE]], threads.map(&:value))
  end

  def wake(thread)
    thread.wakeup
    Thread.pass
  rescue ThreadError
    Thread.pass
  end
end
