# frozen_string_literal: true

module Cumo
  # Reads arrays from text.
  class NArray
    # The matrix that +text+ spells, or a stack of them. The keywords are what separates elements, rows and matrices.
    # Elements are Ruby's literals for numbers, +true+, +false+ and +nil+. Nothing is evaluated.
    def self.parse(text, split1d: /\s+/, split2d: /;|\n/, split3d: /\n\s*\n/)
      matrices = Literal.pieces(Argument.string("text", text), split3d).map do |matrix|
        Literal.pieces(matrix, split2d).map { |row| Literal.pieces(row, split1d).map { |word| Literal.value(word) } }
      end
      matrices.reject!(&:empty?)
      cast(matrices.size == 1 ? matrices.fetch(0) : matrices)
    end
  end

  # The words of NArray.parse.
  module Literal
    NAMED = {
      "true" => true, "false" => false, "nil" => nil,
      "Float::NAN" => Float::NAN, "Float::INFINITY" => Float::INFINITY, "-Float::INFINITY" => -Float::INFINITY
    }.freeze

    # Without a block, split lets no interrupt through until it has finished.
    def self.pieces(text, separator)
      found = [] #: Array[String]
      text.split(separator) { |piece| found << piece.strip }
      found.reject(&:empty?)
    end

    def self.value(word)
      NAMED.fetch(word) { number(word) || raise(ArgumentError, "#{word.inspect} is not a literal number") }
    end

    def self.number(word)
      case word
      when %r{\A[-+]?(\d+/)?[\d_.]+r\z} then Rational(word.chop, exception: false)
      when /\A[-+\d_.eE]*\di\z/ then Complex(word, exception: false)
      when /\A[-+]?\d+\z/ then Integer(word, exception: false)
      else Integer(word, exception: false) || Float(word, exception: false)
      end
    end
  end
  private_constant :Literal
end
