# frozen_string_literal: true

require_relative "text/reader"
require_relative "text/writer"

module Cumo
  module Files
    # Tables of numbers as text.
    module Text
      class << self
        def load(path, skiprows:, comments:, encoding:, by_name:, **options)
          check_count(:skiprows, skiprows)
          check_count(:max_rows, options[:max_rows] || 0)
          suspects = Suspects.new if comments == :auto
          comments = suspects ? "#" : NArray.send(:bounded, comments)
          markers = Array(comments).map { |marker| Elements.text(marker) } - [""]
          reader = Reader.new(options)
          Lines.open(path, encoding:, skiprows:, markers:, suspects:) do |lines|
            Files.naming(path) { reader.read(lines, by_name:) }
          end
        end

        def save(path, data, header:, bom:, delimiter:, decimal:, fmt:)
          Writer.new(path, delimiter:, decimal:, fmt:).write(data, header:, bom:)
          nil
        end

        private

        def check_count(name, count)
          return if count.is_a?(Integer) && !count.negative?

          raise ArgumentError, "#{name}: must be a whole number from 0, not #{count.inspect}"
        end
      end
    end
  end
end
