# frozen_string_literal: true

require_relative "interchange"
require_relative "narray/captions"
require_relative "robject/construction"
require_relative "robject/conversion"
require_relative "robject/interface"

module Cumo
  # An array of Ruby objects. It lives on the host, and computes at once with the objects' own methods.
  class RObject
    include Captioned

    ELEMENT_BIT_SIZE = 64
    ELEMENT_BYTE_SIZE = 8
    CONTIGUOUS_STRIDE = 8

    # The class of the result for each class of operand.
    UPCAST = [
      Array, Integer, Float, Complex, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64,
      HFloat, BFloat, SFloat, DFloat, SComplex, DComplex
    ].to_h { |other| [other, RObject] }.freeze

    # The class of the result when RObject meets an operand of class +other+, or nil.
    def self.upcast(other) = other == RObject ? RObject : super
  end
end
