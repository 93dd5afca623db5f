# frozen_string_literal: true

require_relative "../test_helper"
require "digest"
require_relative "../support/loader_samples"

class LoaderTransformsTest < Test::Unit::TestCase
  include LoaderSamples

  DATA = Cumo::Data
  # Numbers whose results are exact, and never zero.
  MEAN = [0.5, -1.5].freeze
  STD = [2, 0.25].freeze
  IMAGE = Array.new(2) { |c| Array.new(3) { |y| Array.new(4) { |x| 1 + (12 * c) + (4 * y) + x } } }.freeze
  TRANSFORMS = { flip: DATA.flip, crop: DATA.crop([2, 5], padding: 1), cutout: DATA.cutout([1, 2]),
                 normalize: DATA.normalize(mean: MEAN, std: STD, scale: 2) }.freeze

  def transformed(array, *transforms, **options)
    loader(array, batch_size: array.shape[0], transforms:, seed: 3, **options).first
  end

  def copies(count, dtype = Cumo::UInt8) = dtype.zeros(count, 2, 3, 4).store(dtype[IMAGE])

  # Each of the next four gives all that its transform can make of an image, in plain Ruby.
  def flip(image) = [image, image.map { |plane| plane.map(&:reverse) }]

  def crop(image)
    padded = image.map { |plane| [[0] * plane[0].size, *plane, [0] * plane[0].size].map { |row| [0, *row, 0] } }
    [*0..3].product([0, 1]).map { |top, left| padded.map { |plane| plane[top, 2].map { |row| row[left, 5] } } }
  end

  def cutout(image)
    [*0...image[0].size].product([*0...image[0][0].size]).map do |top, right|
      image.map do |plane|
        plane.map.with_index { |row, y| row.map.with_index { |v, x| y == top && x.between?(right - 1, right) ? 0 : v } }
      end
    end
  end

  def normalize(image) = [image.zip(MEAN, STD).map { |plane, m, s| plane.map { |row| row.map { ((2 * _1) - m) / s } } }]

  test "transforms in any order give all that they can in turn, and nothing else" do
    [1, 4].flat_map { |count| TRANSFORMS.keys.permutation(count).to_a }.each do |kinds|
      possible = kinds.reduce([IMAGE]) { |images, kind| images.flat_map { send(kind, _1) } }
      bytes = Cumo::SFloat.cast(transformed(copies(3000), *TRANSFORMS.values_at(*kinds))).to_binary
      seen = bytes.unpack("a#{bytes.size / 3000}" * 3000).uniq.map { _1.unpack("f*") }
      assert_equal(possible.map { _1.flatten.map(&:to_f) }.uniq.sort, seen.sort, kinds.inspect)
    end
  end

  test "each outcome is as likely as it should be" do
    outcomes = ->(transform) { transformed(copies(4000), transform).to_binary.unpack("a24" * 4000).tally.values.sort }
    outcomes.call(DATA.flip(p: 0.25)).zip([1000, 3000]) { |count, due| assert_in_delta(due, count, 110) }
    outcomes.call(DATA.crop(padding: 1)).each { |count| assert_in_delta(4000 / 9, count, 80) }
    outcomes.call(DATA.cutout(1)).each { |count| assert_in_delta(4000 / 12, count, 70) }
    assert_equal([[4000]] * 2, [0, 1].map { outcomes.call(DATA.flip(p: _1)) })
  end

  test "channels may come last" do
    images = noise(Cumo::UInt8, [20, 2, 3, 4])
    assert_equal(transformed(images, *TRANSFORMS.values).transpose(0, 2, 3, 1),
                 transformed(images.transpose(0, 2, 3, 1), *TRANSFORMS.values, channels_last: true))
  end

  test "channels that seem to come last must be declared" do
    images = Cumo::UInt8.new(1, 5, 2, 3).seq
    assert_raise_message(/shape \[5, 2, 3\] seem to have their channels last/) { transformed(images, DATA.flip) }
    assert_equal(images.reverse(3), transformed(images, DATA.flip(p: 1), channels_last: false))
    assert_raise_message(/not \[1, 5, 2, 3\]/) { transformed(images[:new, false], DATA.flip, channels_last: true) }
  end

  test "every real dtype is moved as it is, and normalised as arrays would be" do
    moves = TRANSFORMS.values_at(:flip, :crop, :cutout)
    moved = transformed(copies(9), *moves)
    (FileSamples::DTYPES - %i[Bit SComplex DComplex]).map { Cumo.const_get(_1) }.each do |dtype|
      assert_equal(exactly(dtype.cast(moved)), exactly(transformed(copies(9, dtype), *moves)))
      result = dtype == Cumo::DFloat ? dtype : Cumo::SFloat
      array = dtype.cast(Cumo::Int32.new(5, 3).seq(-7))
      assert_equal(exactly(((result.cast(array) * 0.1) - result[0.3, 1, 2]) / 0.7),
                   exactly(transformed(array, DATA.normalize(mean: [0.3, 1, 2], std: 0.7, scale: 0.1))))
    end
    assert_equal(exactly(moved.gt(9)), exactly(transformed(copies(9).gt(9), *moves)))
  end

  test "an image may have one plane and no axis for it, and a sample may be one number" do
    assert_equal([[[2, 1], [4, 3]]], transformed(Cumo::Int16[[[1, 2], [3, 4]]], DATA.flip(p: 1)).to_a)
    assert_equal([0, 1], transformed(Cumo::Int16[1, 3], DATA.normalize(mean: 1, std: 2)).to_a)
  end

  sub_test_case "a seed" do
    setup do
      @images = noise(Cumo::UInt8, [50, 3, 32, 32])
      transforms = [DATA.crop(padding: 4), DATA.flip, DATA.normalize(mean: [120, 110, 99], std: 63), DATA.cutout(8)]
      @options = { batch_size: 16, shuffle: true, seed: 7, transforms: }
    end

    def two_epochs(source, **options) = loader(source, **@options, **options).then { [*_1, *_1].map(&:to_binary).join }

    test "fixes the batches, whatever holds the data" do
      sources = [[npy(@images), true], [npy(@images), false], [Lazy.new(50) { @images[_1, false] }, false]]
      assert_equal([two_epochs(@images)], sources.map { |source, resident| two_epochs(source, resident:) }.uniq)
    end

    test "fixes each sample's draws, whatever the batch size and the ranks" do
      shards = [0, 1].map { |rank| loader(@images, **@options, batch_size: 5, rank:, ranks: 2).map(&:to_binary) }
      assert_equal(loader(@images, **@options).map(&:to_binary).join, shards.transpose.join)
    end

    # The digest is that of the CPU back end, so a run on a GPU compares the two.
    test "fixes the batches on both back ends, to the last bit" do
      assert_equal("2412917f6da21eabe7a5e05e4fa27246", Digest::MD5.hexdigest(two_epochs(@images)))
    end
  end

  test "each epoch draws anew, and other arrays are left alone" do
    batches = loader(copies(40), copies(40), batch_size: 40, transforms: DATA.flip)
    (first, untouched), (second,) = Array.new(2) { batches.first }
    assert_not_equal(first, second)
    assert_equal(copies(40), untouched)
  end

  test "all transforms of a batch are one launch" do
    batches = loader(copies(12), numbers(12), batch_size: 4, transforms: TRANSFORMS.values, shuffle: true)
    assert_stats({ launches: 3, syncs: 0, compiles: 0 }) { batches.to_a }
  end

  data(
    "probability" => [ArgumentError, "p must be from 0 to 1, not 1.5", -> { DATA.flip(p: 1.5) }],
    "idle crop" => [ArgumentError, "a size or some padding", -> { DATA.crop }],
    "padding" => [ArgumentError, "padding must be from 0", -> { DATA.crop(padding: -1) }],
    "size" => [ArgumentError, "one Integer or two", -> { DATA.cutout([1, 2, 3]) }],
    "deviation" => [ArgumentError, "std must be positive, not 0.0", -> { DATA.normalize(std: [1, 0]) }],
    "NaN" => [ArgumentError, "mean must be finite", -> { DATA.normalize(mean: Float::NAN) }],
    "large crop" => [ArgumentError, "cannot crop 6x6 from padded images of 5x6", -> { DATA.crop(6, padding: 1) }],
    "huge crop" => [ArgumentError, "at most 2**30 elements", -> { DATA.crop(100_000, padding: 100_000) }],
    "channels" => [ArgumentError, "4 numbers for the 2 channels of Cumo::UInt8 of shape [2, 3, 4]. Pass channels_last",
                   -> { DATA.normalize(mean: [1] * 4) }],
    "twice" => [ArgumentError, "has flip twice", -> { [DATA.flip] * 2 }],
    "a lambda" => [TypeError, "Apply your own to the batches", -> { ->(x) { x } }]
  )
  test "a bad transform is explained" do |(type, message, transforms)|
    assert_include(assert_raise(type) { transformed(copies(1), *transforms.call) }.message, message)
  end

  test "samples that are no images are refused" do
    assert_raise(ArgumentError.new("flip needs images, not Cumo::Int32 of shape []")) { transformed(numbers(2), DATA.flip) }
    assert_raise(TypeError) { transformed(copies(1, Cumo::SComplex), DATA.flip) }
  end
end
