# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/file_samples"
require_relative "../support/python_session"

# Files cross to and from the real NumPy and safetensors.
class FilesPeersTest < Test::Unit::TestCase
  include FileSamples
  include PythonSession

  SHAPES = [[], [0], [2, 0, 3], [1], [37], [2, 3, 4]].freeze
  NAMES = ["", "../../up", "/root", "a\nb", "é/重み", "x.npy", "\"\\'", "\e[2J", "\#{exit}", "__MACOSX/a", "a/"].freeze
  NUMPY_NAMES = { Bit: "bool", HFloat: "float16", SFloat: "float32", DFloat: "float64", SComplex: "complex64",
                  DComplex: "complex128" }.freeze
  DESCRIBE = "lambda a: [a.dtype.name, list(a.shape), a.tobytes().hex()]"

  def samples(format)
    dtypes_of(format).product(SHAPES).to_h { |dtype, shape| ["#{dtype} #{shape}", noise(dtype, shape)] }
  end

  def in_numpy(array)
    dtype = dtype_of(array)
    bytes = dtype == :Bit && !array.empty? ? Cumo::UInt8.cast(array).to_binary : array.to_binary
    [NUMPY_NAMES.fetch(dtype) { dtype.to_s.downcase }, array.shape, bytes.unpack1("H*")]
  end

  test "NumPy reads every dtype and shape of .npy" do
    arrays = samples("npy").values
    paths = arrays.map.with_index { |array, index| path("#{index}.npy").tap { Cumo.save(_1, array) } }
    assert_equal(arrays.map { in_numpy(_1) }, python(<<~PYTHON, paths:))
      import numpy
      result = list(map(#{DESCRIBE}, map(numpy.load, paths)))
    PYTHON
  end

  data(:compress, [false, true])
  test "NumPy reads an .npz, and Cumo reads it back in either byte order and memory order" do |data|
    arrays = samples("npz")
    Cumo.save(path("a.npz"), arrays, **data)
    assert_equal(arrays.transform_values { in_numpy(_1) }, python(<<~PYTHON, folder: @folder, **data))
      import numpy, zipfile
      assert zipfile.ZipFile(f"{folder}/a.npz").testzip() is None
      arrays = dict(numpy.load(f"{folder}/a.npz"))
      result = {name: (#{DESCRIBE})(a) for name, a in arrays.items()}
      for name, ends, order in [("c", "<", "C"), ("f", "<", "F"), ("big", ">", "C"), ("both", ">", "F")]:
          changed = {key: a.astype(a.dtype.newbyteorder(ends), order=order) for key, a in arrays.items()}
          (numpy.savez_compressed if compress else numpy.savez)(f"{folder}/{name}.npz", **changed)
    PYTHON
    %w[c f big both].each { |name| assert_identical(arrays, Cumo.load(path("#{name}.npz"))) }
  end

  test "Cumo reads each version of .npy" do
    python(<<~PYTHON, folder: @folder)
      import numpy
      for version in 1, 2, 3:
          with open(f"{folder}/{version}.npy", "wb") as file:
              array = numpy.asfortranarray(numpy.array([[1, 2j, 3], [4, 5, 6 - 1j]], ">c8"))
              numpy.lib.format.write_array(file, array, (version, 0))
    PYTHON
    (1..3).each { assert_identical(Cumo::SComplex[[1, 2i, 3], [4, 5, 6 - 1i]], Cumo.load(path("#{_1}.npy"))) }
  end

  test "safetensors reads every dtype and shape, and Cumo reads what it writes" do
    arrays = samples("safetensors").reject { |_, array| array.is_a?(Cumo::BFloat) }
    Cumo.save(path("a.safetensors"), arrays, metadata: { "é" => "\n" })
    assert_equal([arrays.transform_values { in_numpy(_1) }, { "é" => "\n" }], python(<<~PYTHON, folder: @folder))
      import safetensors, safetensors.numpy
      arrays = safetensors.numpy.load_file(f"{folder}/a.safetensors")
      metadata = safetensors.safe_open(f"{folder}/a.safetensors", "numpy").metadata()
      result = [{name: (#{DESCRIBE})(a) for name, a in arrays.items()}, metadata]
      safetensors.numpy.save_file(arrays, f"{folder}/b.safetensors", metadata)
    PYTHON
    assert_identical(arrays, Cumo.load(path("b.safetensors")))
    assert_equal({ "é" => "\n" }, Cumo.load_metadata(path("b.safetensors")))
  end

  test "BFloat is safetensors' BF16" do
    arrays = { "a" => Cumo::BFloat[[1, -2.5]] }
    Cumo.save(path("a.safetensors"), arrays)
    assert_equal(["BF16", [1, 2], "803f20c0"], python(<<~PYTHON, path: path("a.safetensors")))
      import safetensors
      [(_, tensor)] = safetensors.deserialize(open(path, "rb").read())
      result = [tensor["dtype"], tensor["shape"], tensor["data"].hex()]
    PYTHON
    assert_identical(arrays, Cumo.load(path("a.safetensors")))
  end

  test "odd names stay text on both sides" do
    arrays = NAMES.each_with_index.to_h { |name, index| [name, Cumo::Int8[index]] }
    %w[npz safetensors].each { |format| Cumo.save(path("a.#{format}"), arrays) }
    assert_equal([arrays.transform_values(&:to_a)] * 2, python(<<~PYTHON, folder: @folder))
      import numpy, safetensors.numpy
      both = dict(numpy.load(f"{folder}/a.npz")), safetensors.numpy.load_file(f"{folder}/a.safetensors")
      result = [{name: a.tolist() for name, a in arrays.items()} for arrays in both]
      numpy.savez(f"{folder}/b.npz", **both[0])
      safetensors.numpy.save_file(both[1], f"{folder}/b.safetensors")
    PYTHON
    %w[npz safetensors].each { |format| assert_identical(arrays, Cumo.load(path("b.#{format}"))) }
    assert_equal(4, Dir.children(@folder).size)
  end

  test "an empty archive, and one that was written to a pipe, cross" do
    Cumo.save(path("empty.npz"), {})
    assert_equal([], python(<<~PYTHON, folder: @folder))
      import numpy, os
      result = numpy.load(f"{folder}/empty.npz").files
      outlet, inlet = os.pipe()
      with open(inlet, "wb") as pipe:
          numpy.savez_compressed(pipe, numpy.arange(3))
      with open(outlet, "rb") as pipe, open(f"{folder}/a.npz", "wb") as file:
          file.write(pipe.read())
    PYTHON
    assert_identical({ "arr_0" => Cumo::Int64[0, 1, 2] }, Cumo.load(path("a.npz")))
  end

  test "what Cumo has no dtype for is refused by name, and the rest of its archive loads" do
    python(<<~PYTHON, folder: @folder)
      import numpy, pickle
      numpy.savez(f"{folder}/a.npz", good=[1], objects=numpy.array([{}]), text=["a"], days=numpy.zeros(1, "M8[D]"),
                  record=numpy.zeros(1, "i4,f8"), mixed=numpy.zeros(1, "i4,O"))
      with open(f"{folder}/a.npy", "wb") as file:
          pickle.dump(numpy.arange(3), file)
    PYTHON
    { objects: "pickled", mixed: "pickled", text: "strings", days: "dates", record: "structured" }.each do |name, cause|
      assert_refused(/a\.npz: "#{name}": .*#{cause}/) { Cumo.load(path("a.npz"), only: name) }
    end
    assert_equal([1], Cumo.load(path("a.npz"), only: :good)["good"].to_a)
    assert_refused(/pickle/) { Cumo.load(path("a.npy")) }
  end

  data(:format, %w[npy npz safetensors])
  test "arrays past 4 GiB cross, and so does what follows them" do |data|
    omit("takes 15 GB of memory and 9 GB of disk: set CUMO_TEST_HUGE_FILES=1") unless switch_on?("CUMO_TEST_HUGE_FILES")
    big = Cumo::Int64.new((2**29) + 5).seq
    target = path("a.#{data[:format]}")
    Cumo.save(target, data[:format] == "npy" ? big : { big:, last: Cumo::Int8[7] })
    assert_equal([big.size, big.size - 1, [7]], python(<<~PYTHON, target:))
      import numpy, safetensors.numpy
      library, save = (safetensors.numpy.load_file, safetensors.numpy.save_file)
      if not target.endswith("safetensors"):
          library, save = numpy.load, lambda arrays, path: numpy.savez(path, **arrays)
      found = library(target)
      arrays = {"big": found, "last": numpy.int8([7])} if target.endswith("npy") else dict(found)
      result = [arrays["big"].size, int(arrays["big"][-1]), arrays["last"].tolist()]
      numpy.save(target, found) if target.endswith("npy") else save(arrays, target)
      del found, arrays
    PYTHON
    back = Cumo.load(target)
    assert_equal(0, (back.is_a?(Hash) ? back["big"] : back).ne(big).count_true)
    assert_equal([7], back["last"].to_a) if back.is_a?(Hash)
  end
end
