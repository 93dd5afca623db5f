# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/file_samples"
require_relative "../support/forged_files"

# Files that lie, or that were damaged. `rake fuzz` tries many more.
class FilesDamageTest < Test::Unit::TestCase
  include FileSamples
  include ForgedFiles
  extend ForgedFiles

  data(
    "empty" => ["", /is empty/],
    "text" => ["1,2,3\n", /not an .npy/],
    "JSON" => ["{\"abcd\":{}}", /not an .npy/],
    "Git LFS" => ["version https://git-lfs.github.com/spec/v1\n", /git lfs pull/],
    "gzip" => [Zlib.gzip(npy), /gzip/],
    "npy: short" => [npy(data: "\0" * 4095), /promises 4096 bytes .* and 4095 follow/],
    "npy: a petabyte" => [npy(shape: "(#{2**47},)"), /promises #{2**50} bytes/],
    "npy: a size that wraps" => [npy(shape: "(#{2**32}, #{2**32})"), /absurdly large/],
    "npy: empty but vast" => [npy(shape: "(0, #{2**40}, #{2**40})"), /absurdly large/],
    "npy: negative" => [npy(shape: "(-1, -8)"), /not a possible shape/],
    "npy: 33 axes" => [npy(shape: "(#{"1," * 33})"), /33 dimensions/],
    "npy: code" => [npy(shape: "(exit(),)"), /damaged at "exit/],
    "npy: deep" => [npy(shape: "(" * 9999), /too deeply/],
    "npy: order" => [npy(order: "'False'"), /neither True nor False/],
    "npy: a key twice" => [npy(shape: "(1,), 'shape': (2,)"), /repeats a key/],
    "npy: no keys" => [npy(text: "[]"), /must hold just/],
    "npy: objects" => [npy(descr: "'|O'"), /pickled/],
    "npy: bfloat16" => [npy(descr: "'<V2'"), /bfloat16/],
    "npy: version" => ["\x93NUMPY\4\0\0\0", /version 4.0/],
    "npy: a huge header" => ["\x93NUMPY\2\0\xFF\xFF\xFF\xFF", /absurdly large/],
    "safetensors: a huge header" => [[2**62, "{}"].pack("Q<a*"), /absurdly large/],
    "safetensors: a long header" => [[99_999_999, "{}"].pack("Q<a*"), /cut short/],
    "safetensors: not JSON" => [safetensors("{a}"), /not valid JSON/],
    "safetensors: not text" => [safetensors("{\"\xFF\":1}"), /UTF-8/],
    "safetensors: short" => [safetensors({ a: tensor(0, 2**50) }), /promises #{2**50} bytes, and 4096 follow/],
    "safetensors: long" => [safetensors({ a: tensor(0, 4000) }), /promises 4000 bytes/],
    "safetensors: overlap" => [safetensors({ a: tensor(0, 4096), b: tensor(0, 4096) }), /overlap/],
    "safetensors: offsets" => [safetensors({ a: tensor(0, 4096.0) }), /"a" has no valid data_offsets/],
    "safetensors: shape" => [safetensors({ a: tensor(0, 4000), b: tensor(4000, 4096, shape: [2**40]) }), /gives it 96/],
    "safetensors: dtype" => [safetensors({ "\e" => tensor(0, 4096, dtype: "F8_E4M3") }), /"\\e": .*"F8_E4M3"/],
    "safetensors: a name twice" => [safetensors('{"a":{},"a":{}}'), /names "a" twice|duplicate key/],
    "zip: cut" => [zip({})[0..-30], /no directory/],
    "zip: a later member lies" => [zip({}, { name: "b.npy", plain: npy(shape: "(9999,)") }), /"b": .*promises/],
    "zip: more than the array" => [zip({ plain: npy(shape: "(1,)") }), /promises 8 bytes/],
    "zip: a stored size" => [zip({ size: 2**31 }), /cannot hold/],
    "zip: an impossible ratio" => [zip({ method: 8, size: 2**31 }), /cannot hold/],
    "zip: more than it says" => [zip({ method: 8, data: deflate(npy + ("\0" * 999_999)) }), /bomb/],
    "zip: shared data" => [zip({}, { name: "b.npy", offset: 0 }), /bomb/],
    "zip: overlap" => [zip({ packed: 5000, size: 5000 }, { name: "b.npy" }), /bomb/],
    "zip: a count" => [zip({}).tap { _1[-12, 2] = "\xFF\xFF".b }, /absurd/],
    "zip: a hidden member" => [zip({}, { name: "b.npy" }).tap { _1[-12] = "\1" }, /more members/],
    "zip: a name twice" => [zip({}, {}), /two members are named "a"/],
    "zip: two names" => [zip({ local_name: "b.npy" }), /two names/],
    "zip: encrypted" => [zip({ flags: 1 }), /encrypted/],
    "zip: LZMA" => [zip({ method: 14 }), /LZMA/],
    "zip: PyTorch" => [zip({ name: "model/data.pkl" }), /pickle.*torch.save/],
    "zip: other files" => [zip({ name: "README", plain: "hello" }), /"README": this is not an .npy/]
  )
  test "a header that lies is refused before any allocation" do |(bytes, cause)|
    assert_stats(allocations: 0) { assert_refused(cause) { Cumo.load(file("a", bytes)) } }
  end

  test "an archive that truly expands a thousandfold to over 1 GiB needs max_bytes" do
    start = npy(descr: "'|u1'", shape: "(#{2**31},)", data: "")
    zeros = Zlib::Deflate.new(9, -15).deflate("\0" * (2**20), Zlib::FULL_FLUSH)
    data = Zlib::Deflate.new(9, -15).deflate(start, Zlib::FULL_FLUSH) + (zeros * 2048) + deflate("")
    bomb = file("a", zip({ method: 8, data:, size: start.size + (2**31) }))
    assert_stats(allocations: 0) { assert_refused(/zip bomb.*max_bytes: #{2**31}/) { Cumo.load(bomb) } }
  end

  test "max_bytes limits any file" do
    target = file("a", npy)
    assert_equal([512], Cumo.load(target, max_bytes: 4096).shape)
    assert_refused(/take 4096 bytes/) { Cumo.load(target, max_bytes: 4095) }
  end

  data("a bit flipped" => [{ crc: 1 }, /CRC/],
       "a bit flipped before packing" => [{ crc: 1, method: 8 }, /CRC/],
       "too little" => [{ method: 8, data: deflate(npy[0..-2]) }, /less than/],
       "not Deflate" => [{ method: 8, data: "\xFF".b * 99 }, /compressed data is damaged/])
  test "damaged data in an archive is noticed" do |(member, cause)|
    assert_refused(cause) { Cumo.load(file("a", zip(member))) }
  end

  test "a file cut anywhere is refused" do
    %w[npy npz safetensors].each do |format|
      whole = File.binread("#{__dir__}/../fixtures/arrays.#{format}")
      0.step(whole.size - 1, 11) { |size| assert_raise(Cumo::FileFormatError) { Cumo.load(file("a", whole[0, size])) } }
    end
  end

  test "a file that shrinks after its header was read is refused" do
    target = file("a", npy(shape: "(640000,)", data: "\0" * 5_120_000))
    shrink = TracePoint.new(:c_call) { |call| File.truncate(target, 3_000_000) if call.method_id == :fill_from_file }
    assert_refused(/shrank/) { shrink.enable { Cumo.load(target) } }
  end

  test "what old or other writers leave is read" do
    old = npy(text: "{\"shape\":(2L,),u'fortran_order':False,'descr':'|b1'}", data: "\0\7 and another array")
    assert_equal([0, 1], Cumo.load(file("a", old)).to_a)
    names = ["caf\x82.npy".b, "é.npy", "data/", "__MACOSX/data/._a.npy", "data/.DS_Store"]
    assert_equal(%w[café é], Cumo.load(file("a", zip(*names.map { { name: _1 } }))).keys)
  end
end
