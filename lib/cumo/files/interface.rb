# frozen_string_literal: true

# N-dimensional arrays with Numo::NArray's interface.
module Cumo
  # A file is damaged or ambiguous, or holds what no Cumo array can.
  class FileFormatError < StandardError
  end

  # The readers and writers, each loaded when it is first needed.
  module Files
    autoload :Binary, "#{__dir__}/binary"
    autoload :Text, "#{__dir__}/text"

    def self.binary = SignalHandler.load { Binary }
    def self.text = SignalHandler.load { Text }

    # Puts the file's name before the causes that the readers give.
    def self.naming(name)
      yield
    rescue FileFormatError => e
      raise e.exception("#{name.dup.force_encoding(Encoding::UTF_8).scrub}: #{e.message}"), cause: nil
    end

    # Data from before and after a write in place would be mixed. A file that was replaced is still the old one.
    def self.check_unchanged(file, modified)
      raise FileFormatError, "the file was written to while it was in use" unless file.mtime == modified
    end

    # A copy in UTF-8. Bytes with no encoding are taken for that.
    def self.utf8(string)
      unmarked = [Encoding::BINARY, Encoding::US_ASCII].include?(string.encoding)
      text = unmarked ? String.new(string, encoding: Encoding::UTF_8) : string
      raise ArgumentError, "#{quote(text)} is not valid text in #{text.encoding}" unless text.valid_encoding?

      text.encode(Encoding::UTF_8)
    end

    # Text from a file as a message may show it: short, and with no control characters.
    def self.quote(value)
      text = value.is_a?(String) ? value[0, 80].to_s.dup.force_encoding(Encoding::UTF_8).inspect : value.inspect
      text.size > 64 ? "#{text[0, 60]}..." : text
    end
  end
  private_constant :Files

  class << self
    # Saves one array as +.npy+, or named arrays as +.npz+ or +.safetensors+. The target is replaced atomically,
    # and holds the values of one moment, whatever other threads write meanwhile.
    # @example
    #   Cumo.save("a.npy", a)
    #   Cumo.save("model.npz", weights: w, bias: b, compress: true)
    # @param format [:npy, :npz, :safetensors, nil] by default, the path's extension
    # @param compress [Boolean] whether to deflate the members of an +.npz+
    # @param metadata [Hash{String => String}, nil] text to keep in a safetensors file
    def save(path, data = nil, format: nil, compress: false, metadata: nil, **arrays)
      unless data.nil? || arrays.empty?
        raise ArgumentError, "unknown keyword #{arrays.keys.first.inspect}: name all the arrays in one Hash or none"
      end

      Files.binary.save(File.path(path), data || arrays, format:, compress:, metadata:)
    end

    # The array in an +.npy+ file, or a Hash from names to those in an +.npz+ or safetensors file.
    # @param only [Array<String, Symbol>, nil] the names to load
    # @param max_bytes [Numeric, nil] the most to load. By default 100 times the file's size, and at least 1 GiB
    # @raise [FileFormatError] if the file is damaged, or holds pickled objects or a dtype that Cumo lacks
    def load(path, only: nil, max_bytes: nil) = Files.binary.load(File.path(path), only:, max_bytes:)

    # The text that a safetensors file keeps beside its arrays, as a Hash. NumPy's files have none.
    def load_metadata(path) = Files.binary.metadata(File.path(path))

    # Reads a table of numbers from text, as an array of rows. Its delimiter, decimal mark and header are found from
    # the file. Empty cells are NaN.
    # @example
    #   Cumo.loadtxt("people.csv", usecols: %w[height weight])
    # @param delimiter [String, nil] a space stands for any run of spaces and tabs
    # @param decimal [".", ",", nil]
    # @param thousands [String, nil] what groups digits
    # @param header [Boolean, nil] whether the first row is a header. Given either, no title is looked for
    # @param skiprows [Integer] how many lines to pass over first
    # @param max_rows [Integer, nil] the most rows of data to read
    # @param usecols [Array, Range, Integer, String, Symbol, nil] columns by index or name. One alone gives one axis
    # @param by_name [Boolean] whether to give a Hash from the header's names to columns
    # @param comments [String, Array<String>, :auto, nil] what starts a comment. +:auto+ is "#", but raises on a
    #   line that could as well be a row
    # @param missing [Array<String, Numeric>, String, Numeric, nil] more cells that mean NaN
    # @param encoding [String, Encoding, nil] by default UTF-8, or what a byte-order mark says
    # @raise [FileFormatError] with the line and the cause, if a cell is no number or could be read in two ways
    def loadtxt(path, dtype: DFloat, delimiter: nil, decimal: nil, thousands: nil, header: nil, skiprows: 0,
                max_rows: nil, usecols: nil, by_name: false, comments: :auto, missing: nil, encoding: nil)
      Files.text.load(File.path(path), dtype:, delimiter:, decimal:, thousands:, header:, skiprows:, max_rows:,
                                       usecols:, by_name:, comments:, missing:, encoding:)
    end

    # Writes an array of one or two axes, or a Hash of named columns, as a table. The target is replaced atomically.
    # @param header [Array<String, Symbol>, nil] the columns' names. A spreadsheet will take each as text
    # @param delimiter [String, nil] by default a comma for +.csv+ (a semicolon beside decimal commas), a tab for
    #   +.tsv+, and otherwise a space
    # @param fmt [String, nil] such as <tt>"%.3f"</tt>. By default numbers have the digits that read back exactly
    # @param bom [Boolean] whether to start with a byte-order mark, by which Excel knows UTF-8
    def savetxt(path, data, header: nil, delimiter: nil, decimal: ".", fmt: nil, bom: false)
      Files.text.save(File.path(path), data, header:, delimiter:, decimal:, fmt:, bom:)
    end
  end
end
