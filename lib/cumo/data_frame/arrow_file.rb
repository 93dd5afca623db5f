# frozen_string_literal: true

require_relative "../files/replacement"
require_relative "arrow_csv"

module Cumo
  class DataFrame
    # A file that Arrow's library reads and writes.
    class ArrowFile
      FORMATS = %i[arrow arrows parquet csv tsv].freeze
      SYNONYMS = { feather: :arrow, ipc: :arrow }.freeze
      DELIMITERS = { csv: ",", tsv: "\t" }.freeze
      # By the names that old versions of red-arrow know too.
      SETTINGS = Ractor.make_shareable(
        { arrow: { format: :batch }, arrows: { format: :stream }, parquet: { chunk_size: 2**20 } }
      )
      MAGIC = "ARROW1"

      def initialize(path, format, options)
        @path = path
        @format = known(format || File.extname(path).delete_prefix(".").downcase)
        @options = options
        @csv = DELIMITERS[@format]&.then { |delimiter| ArrowCsv.new(delimiter) }
        raise ArgumentError, "unknown keyword #{options.keys.first.inspect} for #{@format}" if options.any? && !@csv

        @arrow = RedArrow.library("arrow")
        @parquet = RedArrow.library("parquet") if @format == :parquet
      end

      def read(columns)
        # This also raises Ruby's own errors for a path that cannot be read.
        start = File.binread(@path, MAGIC.size)
        Files.naming(@path) do
          table = @csv&.read(@path, **@options) || arrow::FileInputStream.open(@path) { binary_table(_1, start) }
          frame_of(checked(table), columns)
        rescue arrow::Error => e
          raise FileFormatError, e.message
        end
      end

      def write(frame)
        check_parquet_ranges(frame) if @parquet
        table = @csv&.printable(frame, **@options) || frame.to_arrow
        settings = { format: @format, compression: nil, **SETTINGS[@format].to_h }
        Files::Replacement.open(@path) { |_, path| table.save(path, settings) }
        nil
      end

      private

      attr_reader :arrow

      def known(name)
        given = Argument.having(:to_sym, "format", "a Symbol or a String", name).to_sym
        format = SYNONYMS.fetch(given, given)
        return format if FORMATS.include?(format)

        raise ArgumentError, "unknown format #{format.inspect} for #{@path}: format: is one of #{FORMATS.join(", ")}"
      end

      # Arrow converts these types itself, and would let a value wrap.
      def check_parquet_ranges(frame)
        frame.types.each do |name, type|
          stored = type.sub("date64", "date32").sub("timestamp[s", "timestamp[ms")
          Names.about(name) { frame[name].cast(stored) } unless stored == type
        end
      end

      def binary_table(input, start)
        return @parquet::ArrowFileReader.new(input).read_table if @parquet
        return arrow::RecordBatchStreamReader.new(input).read_all unless start == MAGIC

        reader = arrow::RecordBatchFileReader.new(input)
        arrow::RecordBatchReader.new(reader.to_a, reader.schema).read_all
      end

      def frame_of(table, columns)
        DataFrame.from_arrow(table, columns:)
      rescue ArgumentError => e
        raise FileFormatError, e.message
      end

      # Arrow's readers trust a file's lengths, but making a table of columns checks them against the buffers.
      # It must not look at the fields: red-arrow ends the process on a type that it does not know.
      def checked(table)
        columns = Array.new(table.n_columns) { |index| table.get_column_data(index) }
        columns.empty? ? table : arrow::Table.new(table.schema, columns)
      end
    end
    private_constant :ArrowFile
  end
end
