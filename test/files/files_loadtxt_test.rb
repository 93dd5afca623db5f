# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/file_samples"

# Tables as people save them. Each is read right or refused.
# Runs in one configuration.
class FilesLoadtxtTest < Test::Unit::TestCase
  include FileSamples

  CLEAN = "id,height,weight\n1,1.75,1234.5\n2,1.62,-60.25\n3,0.5,12000\n"
  VALUES = [[1, 1.75, 1234.5], [2, 1.62, -60.25], [3, 0.5, 12_000]].freeze
  GERMAN = CLEAN.tr(",.", ";,")

  def load_text(text, **options) = Cumo.loadtxt(file("a.csv", text), **options)

  # NaN as nil, so that it equals itself.
  def rows(text, **options)
    load_text(text, **options).to_a.map { |row| row.map { |value| value unless value.is_a?(Float) && value.nan? } }
  end

  data(
    "clean" => CLEAN,
    "Windows line ends" => CLEAN.gsub("\n", "\r\n"),
    "old Mac line ends" => CLEAN.tr("\n", "\r"),
    "mixed line ends" => CLEAN.sub("\n", "\r\n").sub("5\n", "5\r"),
    "doubled line ends" => CLEAN.gsub("\n", "\r\r\n"),
    "no last line end" => CLEAN.chomp,
    "DOS's end mark" => "#{CLEAN}\x1A",
    "a byte-order mark" => "\uFEFF#{CLEAN}",
    "Excel's Unicode text" => "\uFEFF#{CLEAN.tr(",", "\t").gsub("\n", "\r\n")}".encode("UTF-16LE"),
    "UTF-16BE" => "\uFEFF#{CLEAN}".encode("UTF-16BE"),
    "a title in Windows-1252" => "Größen\n#{GERMAN}".encode("Windows-1252"),
    "semicolons" => CLEAN.tr(",", ";"),
    "tabs" => CLEAN.tr(",", "\t"),
    "spaces" => CLEAN.tr(",", " "),
    "aligned with spaces" => CLEAN.gsub(/([^,\n]+),?/) { Regexp.last_match(1).rjust(9) },
    "spaces and tabs" => CLEAN.gsub(",", " \t"),
    "spaces after commas" => CLEAN.gsub(",", ", "),
    "no-break spaces around cells" => CLEAN.gsub(",", "\u00A0,\u00A0"),
    "all quoted" => CLEAN.gsub(/[^,\n]+/, '"\0"'),
    "spaces before quotes" => CLEAN.gsub(/[^,\n]+/, '"\0"').gsub(",", ", "),
    "a delimiter after each row" => CLEAN.gsub("\n", ",\n"),
    "a delimiter after each row of data" => CLEAN.gsub(/\d$/, '\0,'),
    "Excel's sep line" => "sep=;\n#{GERMAN}",
    "decimal commas" => GERMAN,
    "decimal commas and tabs" => GERMAN.tr(";", "\t"),
    "decimal commas and spaces" => GERMAN.tr(";", " "),
    "decimal commas in quotes" => GERMAN.gsub(/-?\d+,\d+/, '"\0"').tr(";", ","),
    "thousands commas" => CLEAN.sub("1234.5", '"1,234.5"').sub("12000", '"12,000"'),
    "thousands points" => GERMAN.sub("1234", "1.234").sub("12000", "12.000"),
    "thousands spaces" => GERMAN.sub("1234", "1\u00A0234").sub("12000", "12\u202F000"),
    "thousands apostrophes" => CLEAN.tr(",", ";").sub("1234", "1'234").sub("12000", "12’000"),
    "other spellings" => "id,height,weight\n+1,175E-2,1.2345D+03\n2.,1.62,−60.25\n003,.5,12.e3\n",
    "a title" => "Measurements\n#{CLEAN}",
    "a title and a blank row" => "Survey of 2024, \"final\"; 5\" rule\n\n#{CLEAN}",
    "a title from a spreadsheet" => "2024 survey,,\n,,\n#{CLEAN}",
    "a title over spaces" => "Results of run 12345678\n#{CLEAN.tr(",", " ")}",
    "export details" => "Exported,2024-03-01 12:00\nVersion,2,\nRows: 3\n\n#{CLEAN}",
    "groups above the header" => ",body,\n#{CLEAN}",
    "units below the header" => CLEAN.sub("\n", "\n,m,kg\n"),
    "comments" => "# made by \"hand\n#{CLEAN.sub("5\n", "5  # heavy, \n  #2,3,4\n")}# end",
    "NumPy's header" => "# #{CLEAN.tr(",", " ")}",
    "blank rows" => "\n#{CLEAN.sub("5\n", "5\n\n \t \n,,\n")}\n,,\n,,\n",
    "names in capitals, with spaces" => CLEAN.sub(/.*/, "ID , Height ,WEIGHT ")
  )
  test "a variation reads as the clean file does" do |text|
    assert_equal(VALUES, rows(text))
    assert_equal(VALUES.map { _1.values_at(2, 0) }, rows(text, usecols: %w[weight id]))
  end

  data(
    "no header" => ["1,2\n3,4\n", [[1, 2], [3, 4]]],
    "a mark before the first number" => ["\uFEFF1,2\n", [[1, 2]]],
    "one number" => ["7", [[7]]],
    "one column" => ["Title\nvalue\n1.5\n\n\"\"\n2\n", [[1.5], [nil], [2]]],
    "a title and no header" => ["Sales, north\n\n1,2,3\n", [[1, 2, 3]]],
    "a name over two lines" => ["\"mass\n(kg)\",\"a \"\"b\"\"\"\n1,2\n", [[1, 2]]],
    "names with spaces" => ["Time (s)  Sensor 1\n0.5 7\n", [[0.5, 7]]],
    "names that may mean missing" => ["EU,NA\n1,2\n", [[1, 2]]],
    "empty cells" => ["a,b,c\n,2,\n1,,\n", [[nil, 2, nil], [1, nil, nil]]],
    "a named column that is empty" => ["a,b\n1,,\n2,,\n", [[1, nil], [2, nil]]],
    "empty cells between tabs" => ["1\t\t3\n\t5\t\n", [[1, nil, 3], [nil, 5, nil]]],
    "words for missing" => ["NA,n/a,null\n#N/A,-nan,1\n", [[nil] * 3, [nil, nil, 1]]],
    "infinities" => ["-inf Infinity 1\n", [[-Float::INFINITY, Float::INFINITY, 1]]],
    "three decimals" => ["1.234\t2.345\n", [[1.234, 2.345]]],
    "three decimals that a later cell explains" => ["1,234;2\n0,125;3\n", [[1.234, 2], [0.125, 3]]],
    "counting from 0" => ["0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]],
    "years as data" => ["2001,2002\n1999,2010\n", [[2001, 2002], [1999, 2010]]],
    "decimal:" => ["1,234;5,678\n", [[1.234, 5.678]], { decimal: "," }],
    "decimal: in one column" => ["price\n1,5\n2\n", [[1.5], [2]], { decimal: "," }],
    "thousands:" => ["1,234\n5,678\n", [[1234], [5678]], { thousands: "," }],
    "thousands: spaces" => ["1 234,5\n12 000\n", [[1234.5], [12_000]], { thousands: " ", decimal: "," }],
    "delimiter:" => ["1,234\n5,678\n", [[1, 234], [5, 678]], { delimiter: "," }],
    "another delimiter" => ["a|b\n1|2\n", [[1, 2]], { delimiter: "|" }],
    "tabs that align" => ["1\t\t2\n100\t200\n", [[1, 2], [100, 200]], { delimiter: " " }],
    "header: true" => ["Title\nid,2023\n1,2\n", [[1, 2]], { skiprows: 1, header: true }],
    "header: false" => ["2023,2024\n1,2\n", [[2023, 2024], [1, 2]], { header: false }],
    "max_rows:" => ["a,b\n1,2\n\n3,4\nTotal,6\n", [[1, 2], [3, 4]], { max_rows: 2 }],
    "max_rows: before another table" => ["a,b\n1,2\nx;y;z\n1;2;3\n4;5;6\n", [[1, 2]], { max_rows: 1 }],
    "comments:" => ["% 1 2\n3 4 // five\n", [[3, 4]], { comments: %w[% //] }],
    "comments: that is sure" => ["1,2\n#old,5\n3,4\n", [[1, 2], [3, 4]], { comments: "#" }],
    "a doubtful comment past max_rows:" => ["1,2\n3,4\n#old,5\n6,7\n", [[1, 2], [3, 4]], { max_rows: 2 }],
    "no comments" => ["#1,5\n#2,6\n", [[5], [6]], { comments: nil, usecols: [1] }],
    "missing:" => ["?,?\n-999.0,1\n", [[nil, nil], [nil, 1]], { missing: ["?", -999] }],
    "encoding:" => ["a,µ\n1,2\n".encode("Windows-1252"), [[2]], { encoding: "Windows-1252", usecols: ["µ"] }],
    "UTF-16 without a mark" => ["1,2\r\n".encode("UTF-16LE"), [[1, 2]], { encoding: "UTF-16LE" }],
    "columns of text" => ["day,name,x,note\n2024-01-02,\"Li, Bo\",1,Room 101 B\n2024-01-03,Al,2,\n", [[1], [2]],
                          { usecols: [:x] }],
    "columns from the end" => ["a,1,2\nb,3,4\n", [[2, 1], [4, 3]], { usecols: [-1, 1] }],
    "a range of columns" => ["a,1,2\nb,3,4\n", [[1, 2], [3, 4]], { usecols: 1.. }],
    "names that differ by case" => ["T,t\n1,2\n", [[2]], { usecols: ["t"] }],
    "whole numbers" => ["#{(2**63) - 1};12,0;1e3\n", [[(2**63) - 1, 12, 1000]], { dtype: Cumo::Int64 }],
    "complex numbers" => ["(1+2j) -1e-3-1.5e+2i 3i 4\n", [[1 + 2i, -0.001 - 150i, 3i, 4]], { dtype: Cumo::DComplex }]
  )
  test "a table is read" do |(text, expected, options)|
    assert_equal(expected, rows(text, **options.to_h))
  end

  data(
    "an empty file" => ["", /no rows/],
    "prose" => ["Dear all,\nno data today\n", /no row of numbers up to line 2/],
    "a workbook" => ["PK\3\4\x14\0", /line 1 has a NUL/],
    "UTF-16 that is cut short" => ["\xFF\xFE1\0\n\x002", /line 2 cannot be decoded/],
    "a short row" => ["a,b\n1,2\n3\n4,5\n", /line 3 has 1 cell, \["3"\], and line 2 has 2/],
    "a short last row" => ["1,2\n3\n", /line 1: "1,2" could be one number/],
    "a table above a longer one" => ["a,1,2\nb,3,4\nx,y\n1,2\n3,4\n5,6\n", /line 1 could be a header or data/],
    "the same with another delimiter" => ["1,2,3\nx;y\n1;2\n3;4\n", /line 1 could be a header or data/],
    "a long row" => ["1,2\n3,4,5\n6,7\n", /line 2 has 3 cells/],
    "a long row among rows that end in a delimiter" => ["1;2;\n3;4;5;\n6;7;\n", /line 2 has 4 cells/],
    "a short row among them" => ["1;2;3;\n4;5;\n6;7;8;\n", /line 2 has 3 cells/],
    "a short first row" => ["1,2\n3,4,5\n6,7,8\n", /line 1 has 2 cells/],
    "a short first row with a label" => ["a 1\nb 2 3\nc 4 5\n", /line 1 could be a header or data/, { usecols: [1] }],
    "a gap between spaces" => ["1 2 3\n4   6\n7 8 9\n", /line 2 has 2 cells/],
    "decimal commas between commas" => ["a,b\n1,5,2,5\n", /line 1 names 2 columns, and line 2 has 4/],
    "one column of decimal commas" => ["price\n1,5\n2,25\n", /line 2: "1,5" could be one number or 2.*decimal:/],
    "decimals with a leading zero" => ["1,5\n2,05\n", /line 2: "2,05" could be one number/],
    "decimals among whole numbers" => ["1,5\n2\n3,5\n", /line 1: "1,5" could be one number/],
    "one column of thousands" => ["1,234\n12,500\n", /line 1: "1,234" could be one number/],
    "a decimal comma or thousands" => ["a;b\n1;1,234\n", /line 2, column 2: "1,234" could be 1.234 or 1234/],
    "the same in quotes" => ["0.5,\"1,234\"\n", /"1,234" could be 1.234 or 1234/],
    "a decimal point or thousands" => ["1;12.000\n", /"12.000" could be 12.000 or 12000/],
    "the same beside decimal commas" => ["1,5\t1.234\n", /"1.234" could be/],
    "two decimal marks" => ["1,5;2\n3;4.5\n", /line 2, column 2: "4.5" .* decimal comma that line 1 has/],
    "not the mark asked for" => ["1.5;2\n", /"1.5" .* comma that the options ask for/, { decimal: "," }],
    "a header with numbers" => ["Title\nid,2023\n1,2\n", /line 2 could be a header.*skiprows: 1, header: true/],
    "a header of years" => ["name,2023,2024\na,1,2\n", /line 1 could be a header/, { usecols: [1, 2] }],
    "pandas' header" => ["0,1\n0.5,1.5\n", /line 1 could be a header/],
    "pandas' header and index" => [",0,1\n0,5,6\n", /line 1 could be a header/],
    "a word in the first row" => ["a,b\n1,about 2\n3,4\n", /line 2 could be a header or data: "about 2"/],
    "a word and a gap in the first row" => ["a,b\nlost,NA\n3,4\n", /line 2 could be a header or data: "lost"/],
    "wide digits in the first row" => ["a\n１．５\n3\n", /line 2 could be a header or data/],
    "a dash in the first row" => ["a\n-\n3\n", /line 2 could be a header or data/],
    "dashes in the first rows" => ["n,x\na,-\nb,-\nc,1\n", /line 3 could be a header or data/, { usecols: "x" }],
    "years below a title" => ["Sales\n2023;2024\n1;2\n", /line 2 could be a header or data: it counts up/],
    "a unit in the first row" => ["12kg\n13\n", /line 1 could be a header or data: "12kg"/],
    "a word in the first row of one column" => ["a\nabout 2\n3\n", /line 2 could be a header or data/],
    "another delimiter in the first row" => ["1;2\n3,4.5\n5,6.5\n", /line 1 /],
    "a label and no numbers in the first row" => ["n,x\na,\nb,1\nc,2\n", /line 2 could be/, { usecols: "x" }],
    "a word later" => ["1,2\n3,4\n\n5,abc\n6,7\n", /line 4, column 2: "abc" is not a number/],
    "a second header" => ["a,b\n1,2\na,b\n3,4\n", /line 3, column 1: "a" is not/],
    "a spreadsheet's error" => ["#DIV/0!,1\n2,3\n", %r{line 1, column 1: "#DIV/0!" is not}],
    "brackets" => ["1,2\n3,(4)\n5,6\n", /"\(4\)" is not/],
    "a percentage" => ["1,2\n3,4%\n5,6\n", /"4%" is not/],
    "Ruby's spellings" => ["1,2\n3,1_0\n5,0x1\n7,8\n9,9\n", /"1_0" is not/],
    "a date" => ["a;b\n01.02.2024;1\n", /"01.02.2024" is not a number.*usecols/],
    "thousands by spaces" => ["1 234,5\n2 345,6\n", /line 1: "1 234,5" could be one number/],
    "an error in German" => ["a;b\n1;2\n#WERT!;2\n3;4\n", /line 3 could be a comment or data.*"#WERT!"/],
    "a cell too narrow, far down" => ["#{"1.5,2\n" * 1000}####,2\n", /line 1001 could be a comment or data/],
    "ranks" => ["n,x\n#1,2\nlast,4\n", /line 2 could be a comment or data.*comments: nil/, { usecols: "x" }],
    "an average" => ["n,x\na,1\nb,3\nAverage,2\n", /line 4 could be data or a footer/, { usecols: "x" }],
    "a total" => ["n,x\na,1\nb,2\nTotal,3\n", /line 4 could be data or a footer.*max_rows: 2/, { usecols: "x" }],
    "an open quote" => ["1,2\n\"3,4\n#{"5,6\n" * 99}", /line 2 opens a quote/],
    "text after a quote" => ["1,2\n\"3\"4,5\n6,7\n", /line 2/],
    "lines after a long name" => ["\"a\nb\",c\n1,2\n3,x\n5,6\n", /line 4, column 2/],
    "a name twice" => ["a,a\n1,2\n", /line 1 has two columns named "a"/, { usecols: "a" }],
    "two headers" => ["a,b\nm,kg\n1,2\n", /lines 1 and 2 could both be the header/, { by_name: true }],
    "no names" => ["1,2\n", /no header/, { by_name: true }],
    "names that are not UTF-8" => ["\xB5,b\n1,2\n", /line 1 .*pass encoding:/, { by_name: true }],
    "too large a float" => ["1 1e309\n", /"1e309" is outside the range of Cumo::DFloat/],
    "too large a half" => ["65520\n", /outside the range/, { dtype: Cumo::HFloat }],
    "too large an integer" => ["255 256\n", /"256" is outside the range of Cumo::UInt8/, { dtype: Cumo::UInt8 }],
    "a fraction" => ["1 1.5\n", /"1.5" is not whole/, { dtype: Cumo::Int32 }],
    "an empty integer" => ["1,,3\n", /column 2: "" is NaN, which Cumo::Int32 lacks/, { dtype: Cumo::Int32 }],
    "a complex number" => ["1+2i\n", /"1\+2i" is complex/]
  )
  test "what is ambiguous or wrong is refused with its line and cause" do |(text, cause, options)|
    assert_refused(/\A#{Regexp.escape(path("a.csv"))}: .*#{cause}/) { load_text(text, **options.to_h) }
  end

  test "rows past the first batch keep to its layout, and their lines are counted" do
    start = "# note\na;b;\n#{"1;2;\n" * 1200}"
    assert_equal([1202, [0.5, 1.234]], rows("#{start}0,5;0\n0,5;1,234\n").then { [_1.size, _1.last] })
    assert_equal([777, 2], load_text(start, max_rows: 777).shape)
    assert_refused(/line 1203, column 1: "1,234" could be/) { load_text("#{start}1,234;0\n") }
    assert_refused(/line 1203 has a value in column 3.*usecols: 0...3/) { load_text("#{start}1;2;3\n") }
    assert_equal([[1, 2, nil], [1, 2, 3]], rows("#{start}1;2;3\n", usecols: 0...3).last(2))
  end

  test "one column alone has one axis, and by_name gives each its own array" do
    assert_identical(Cumo::Int8[1, 2, 3], load_text(CLEAN, usecols: "id", dtype: Cumo::Int8))
    assert_identical(%w[id height weight].zip(VALUES.transpose.map { Cumo::DFloat.cast(_1) }).to_h,
                     load_text(CLEAN, by_name: true))
    assert_equal(["b"], load_text("a,b\nm,kg\n1,2\n", by_name: true, usecols: ["B"]).keys)
  end

  test "a header alone is a table without rows when that is said" do
    assert_equal([0, 3], load_text("a;b;c\n", header: true).shape)
    assert_equal({ "a" => [0], "b" => [0] }, load_text("a,b\n", header: true, by_name: true).transform_values(&:shape))
  end

  test "a column that is not there is named" do
    assert_match(/no column "a": line 1 has \["id"/, assert_raise(KeyError) { load_text(CLEAN, usecols: :a) }.message)
    assert_match(/no column 3 among the 3/, assert_raise(IndexError) { load_text(CLEAN, usecols: [3]) }.message)
    assert_raise(IndexError) { load_text(CLEAN, usecols: 1..3) }
  end

  test "a header that is a name short, as R writes it, picks no wrong column" do
    assert_raise(KeyError) { load_text(%("x" "y"\n"1" 5 6\n), usecols: :x) }
  end

  test "a pipe is read" do
    File.mkfifo(path("pipe"))
    writer = Thread.new { File.write(path("pipe"), CLEAN) }
    assert_equal(VALUES, Cumo.loadtxt(path("pipe")).to_a)
    writer.join
  end

  test "an option that makes no sense is refused by its name" do
    { dtype: Cumo::RObject, delimiter: "", decimal: ";", thousands: "x", header: 0, skiprows: -1, max_rows: 1.5,
      usecols: [], encoding: "none" }.each do |name, value|
      assert_match(/#{name}/, assert_raise(ArgumentError) { load_text(CLEAN, name => value) }.message)
    end
  end
end
