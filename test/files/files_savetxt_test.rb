# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/file_samples"
require_relative "../support/python_session"

# Cumo.savetxt, read back by Cumo and by NumPy.
class FilesSavetxtTest < Test::Unit::TestCase
  include FileSamples
  include PythonSession

  def text_of(data, name = "a.csv", **options)
    assert_nil(Cumo.savetxt(path(name), data, **options))
    File.read(path(name), encoding: "UTF-8")
  end

  data(:dtype, FileSamples::DTYPES)
  test "every value reads back exactly" do |data|
    dtype = Cumo.const_get(data[:dtype])
    array = noise(dtype, [40, 3])
    { "a.csv" => ".", "b.csv" => ",", "a.txt" => ".", "a.tsv" => "," }.each do |name, decimal|
      Cumo.savetxt(path(name), array, decimal:)
      loaded = Cumo.loadtxt(path(name), dtype:, decimal:)
      assert_equal([dtype, array.to_a.inspect], [loaded.class, loaded.to_a.inspect])
    end
  end

  test "floats have the fewest digits that their dtype needs, up to its largest" do
    assert_equal("0.1,16777216.0,3.4028235e+38,-0.0,NaN,-Infinity\n",
                 text_of(Cumo::SFloat[[0.1, 2**24, Cumo::SFloat::MAX, -0.0, Float::NAN, -Float::INFINITY]]))
    assert_equal(Cumo::SFloat::MAX, Cumo.loadtxt(path("a.csv"), dtype: Cumo::SFloat)[0, 2])
    assert_equal("0.1\n65500.0\n", text_of(Cumo::HFloat[0.1, 65_504]))
  end

  test "the extension chooses the delimiter, unless it is given" do
    a = Cumo::DFloat[[1.5, 2]]
    assert_equal(["1.5,2.0\n", "1.5\t2.0\n", "1.5 2.0\n"], %w[a.CSV a.tsv a.dat].map { text_of(a, _1) })
    assert_equal(["1,5;2,0\n", "\"1,5\",\"2,0\"\n"], [nil, ","].map { text_of(a, decimal: ",", delimiter: _1) })
  end

  test "one column of decimal commas does not read back as two" do
    Cumo.savetxt(path("a.csv"), [1.5, 2.25], decimal: ",")
    assert_equal([[1.5], [2.25]], Cumo.loadtxt(path("a.csv")).to_a)
  end

  test "a format rounds and aligns" do
    assert_equal("  1.26 NaN\n", text_of([[1.256, Float::NAN]], "a.txt", fmt: "%6.2f"))
    assert_equal("(1.0-2.0j)\n", text_of([1 - 2i], fmt: "%4.1f"))
  end

  test "a Hash gives names, and columns of different dtypes" do
    columns = { id: Cumo::Int64[(2**62) + 1, 2], "größe" => Cumo::SFloat[0.1, 2], ok: Cumo::Bit[1, 0] }
    assert_equal("\uFEFFid,größe,ok\n4611686018427387905,0.1,1\n2,2.0,0\n", text_of(columns, bom: true))
  end

  test "views, single numbers and empty arrays are tables" do
    assert_equal("5,2\n4,1\n3,0\n", text_of(Cumo::Int8.new(2, 3).seq.transpose.reverse))
    assert_equal("7\n", text_of(Cumo::Int8.cast(7)))
    assert_equal(["", "a,b\n"], [text_of(Cumo::DFloat[]), text_of(Cumo::DFloat.new(0, 2), header: %w[a b])])
  end

  test "a table longer than a batch arrives whole" do
    array = Cumo::Int32.new(7000, 5).seq(7)
    Cumo.savetxt(path("a.txt"), array)
    assert_identical(array, Cumo.loadtxt(path("a.txt"), dtype: Cumo::Int32))
  end

  test "a spreadsheet gets no formula" do
    assert_equal(%("'=1+1","'+a","'-a","'@a","'\ta","' =a","a;=1"\n0,0,0,0,0,0,0\n),
                 text_of([[0] * 7], header: ["=1+1", "+a", "-a", "@a", "\ta", " =a", "a;=1"]))
  end

  data(:name, %w[a.csv a.tsv a.txt])
  test "odd names read back as they were" do |data|
    names = ["#", "=A1", "'=A1", "'a", "2024", "1st", "NaN", "a,b;c d", "say \"hi\"", "two\nlines", "重み"]
    columns = names.to_h { [_1, Cumo::DFloat[0.5]] }
    Cumo.savetxt(path(data[:name]), columns)
    assert_identical(columns, Cumo.loadtxt(path(data[:name]), by_name: true))
  end

  data("three axes" => [[[[1]]], {}, ArgumentError, /one or two axes/],
       "objects" => [["a"], {}, TypeError, /RObject/],
       "nothing" => [nil, {}, TypeError, /no array/],
       "ragged rows" => [[[1, 2], [3]], {}, ArgumentError, /differ in length/],
       "too few names" => [[[1, 2]], { header: %w[a] }, ArgumentError, /1 names for 2 columns/],
       "a header in one String" => [[[1, 2]], { header: "a,b" }, TypeError, /Array of names/],
       "names twice over" => [{ a: [1] }, { header: %w[a] }, ArgumentError, /names its own/],
       "columns of two sizes" => [{ a: [1], b: [1, 2] }, {}, ArgumentError, /same size/],
       "a format of two numbers" => [[1], { fmt: "%d %d" }, ArgumentError, /fmt:/],
       "a format that is a formula" => [[1], { fmt: "=%d" }, ArgumentError, /fmt:/],
       "a delimiter that numbers hold" => [[1], { delimiter: "-" }, ArgumentError, /delimiter/])
  test "a save that fails leaves the old file" do |(data, options, error, pattern)|
    assert_match(pattern, assert_raise(error) { Cumo.savetxt(file("a.csv", "old"), data, **options) }.message)
    assert_equal([["a.csv"], "old"], [Dir.children(@folder), File.read(path("a.csv"))])
  end

  test "tables cross to NumPy and back, to the last bit" do
    array = noise(Cumo::DFloat, [50, 4]).tap { |a| a[a.isnan] = Float::INFINITY }
    Cumo.savetxt(path("a.txt"), array)
    Cumo.savetxt(path("z.csv"), Cumo::DComplex.from_binary(array.to_binary, [50, 2]), header: %w[x y])
    assert_equal([array.to_binary.unpack1("H*")] * 2, python(<<~PYTHON, folder: @folder))
      import numpy
      a, z = numpy.loadtxt(f"{folder}/a.txt"), numpy.loadtxt(f"{folder}/z.csv", complex, delimiter=",", skiprows=1)
      result = [a.tobytes().hex(), z.tobytes().hex()]
      numpy.savetxt(f"{folder}/a.txt", a, header="w x y z", footer="end")
      numpy.savetxt(f"{folder}/z.txt", z)
    PYTHON
    assert_identical(array, Cumo.loadtxt(path("a.txt"), usecols: %w[w x y z]))
    assert_equal(array.to_binary, Cumo.loadtxt(path("z.txt"), dtype: Cumo::DComplex).to_binary)
  end
end
