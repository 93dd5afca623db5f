# frozen_string_literal: true

require_relative "fitting"
require_relative "values"

module Fuzz
  # Draws the code of receivers and arguments. Within a case, most arrays agree in dtype and shape.
  module Arguments
    DTYPES = %w[Bit Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 HFloat BFloat SFloat SFloat DFloat DFloat DFloat
                SComplex DComplex RObject].freeze

    private

    def argument(name) = one_in?(@hostility) ? expand("<HOSTILE>") : fitting_argument(name)

    def fitting_argument(name)
      fitting = @subject[name] || Fitting::BY_NAME.find { |names, _| names.match?(name.to_s) }&.last
      expand(pick(*fitting || @subject[:others] || Fitting::COMMON))
    end

    def instance_of(owner)
      recipes = Values::INSTANCES.find { |names, _| names.match?(owner.name) }&.last
      return expand(pick(*recipes)) if recipes
      return "#{owner}.allocate" unless owner <= Cumo::NArray

      @dtype = owner.name.delete_prefix("Cumo::") unless owner == Cumo::NArray
      expand("<ARRAY>")
    end

    def dtype = @dtype ||= pick(*(@subject[:dtypes] unless one_in?(6)) || DTYPES)

    def shape = @shape ||= pick(*one_in?(6) ? Values::ODD_SHAPES : @subject.fetch(:shapes, Values::SHAPES))

    # An array of objects may come to hold a copy of another in each element.
    def array(dtype, shape, state)
      shape = "7,3" if dtype == "RObject" && Values::LARGE_SHAPES.include?(shape)
      expand("sample(Cumo::#{dtype}, [#{shape}])#{state}")
    end

    def expand(code) = code.gsub(/<([A-Z_]+)>/) { piece(Regexp.last_match(1)) }

    def piece(kind)
      case kind
      when "DTYPE" then dtype
      when "ARRAY" then array(dtype, shape, pick(*Values::STATES))
      when "ANY_ARRAY" then array(pick(*DTYPES), pick(*Values::SHAPES, *Values::ODD_SHAPES), pick(*Values::STATES))
      else expand(pick(*Values.const_get(kind)))
      end
    end
  end
end
