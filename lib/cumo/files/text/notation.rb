# frozen_string_literal: true

require_relative "cell"

module Cumo
  module Files
    module Text
      # How one file writes its numbers. It is learnt from those that can be read in only one way.
      class Notation
        # Why a cell cannot be read. The reader adds where it is.
        class Unreadable < StandardError
        end

        OTHER_MARK = { "." => ",", "," => "." }.freeze
        NAMES = { "." => "point", "," => "comma" }.freeze
        INTEGER = /\A[-+]?\d+\z/
        PLAIN = OTHER_MARK.to_h { |mark, _| [mark, /\A[-+]?\d+(?:[#{mark}]\d+)?(?:[eE][-+]?\d\d?)?\z/] }.freeze
        THOUSANDS = Ractor.make_shareable([*OTHER_MARK.keys, " ", *Cell::SPACERS.chars])

        def self.check_decimal(mark)
          raise ArgumentError, "decimal: must be \".\" or \",\", not #{mark.inspect}" unless OTHER_MARK.key?(mark)
        end

        def initialize(decimal, thousands)
          Notation.check_decimal(decimal) if decimal
          unless thousands.nil? || (THOUSANDS.include?(thousands) && thousands != decimal)
            raise ArgumentError, "thousands: cannot be #{thousands.inspect}"
          end

          @decimal = decimal || OTHER_MARK[thousands]
          @thousands = thousands
          @grouped = OTHER_MARK.key?(thousands)
          @source = "the options ask for"
        end

        # Where a space separates thousands, it becomes one that cannot be taken for a delimiter.
        def bind(text) = @thousands == " " ? text.gsub(/(?<=\d) (?=\d{3}(?!\d))/, "\u00A0") : text

        def learn(cell, line)
          Cell.parts(cell).each do |text|
            marks = Cell::FORMS.select { |_, form| form.match?(text) }.keys
            next unless marks.size == 1

            settle(marks.fetch(0), "line #{line} has") unless @decimal
            @grouped = true if marks == [@decimal] && text.include?(OTHER_MARK.fetch(@decimal))
          end
        end

        # Where nothing has spoken for a decimal comma, 1.234 is what it seems.
        def presume_point = @point_presumed = true

        # The cells as Ruby writes numbers, if they all are in the plainest form.
        def plain(cells)
          return unless cells.all?(@decimal ? PLAIN.fetch(@decimal) : INTEGER)

          @decimal == "," ? cells.map { |cell| cell.tr(",", ".") } : cells
        end

        # The number as Ruby writes it.
        def standard(text, line)
          plain([text])&.then { |texts| return texts.fetch(0) }
          learn(text, line)
          check(text, line)
          digits = text.delete("#{OTHER_MARK[@decimal]}#{Cell::SPACERS}").tr(",dD", ".ee")
          digits.sub(/(?<!\d)\./, "0.").sub(/\.(?!\d)/, "")
        end

        private

        def settle(mark, source)
          @decimal = mark
          @source = source
        end

        def check(text, line)
          refuse(text) unless Cell.real?(text)
          settle(".", "line #{line} has") if !@decimal && @point_presumed && text.include?(".")
          check_two_faced(text) if Cell::TWO_FACED.match?(text)
          return if !@decimal || Cell::FORMS.fetch(@decimal).match?(text)

          raise Unreadable, "does not go with the decimal #{NAMES[@decimal]} that #{@source}"
        end

        def refuse(text)
          raise Unreadable, "is complex: pass a complex dtype:" if Cell.number?(text)

          raise Unreadable, "is not a number. To leave it out, see usecols:, max_rows: and missing:"
        end

        def check_two_faced(text)
          mark = text[-4]
          return if mark == @decimal || @grouped

          raise Unreadable, "could be #{text.tr(",", ".")} or #{text.delete(".,")}. " \
                            "Pass decimal: #{mark.inspect} or thousands: #{mark.inspect}"
        end
      end
    end
  end
end
