# frozen_string_literal: true

module Cumo
  # Numo's debugging aids. Cumo.stats says more about what the engine does.
  class NArray
    class << self
      # Does nothing: there is no trace to turn on.
      def debug=(_enabled); end

      # The number last given to ::profile=, at first 0.0. Nothing adds to it.
      def profile = equal?(NArray) ? @profile || 0.0 : NArray.profile

      # Sets ::profile.
      def profile=(seconds)
        equal?(NArray) ? @profile = Float(seconds) : NArray.profile = seconds
      end
    end

    # Prints the dtype, the shape and the flags, without computing or reading any element.
    def debug_info
      facts = { size: size, ndim: ndim, shape: shape, contiguous: contiguous?, inplace: inplace?, frozen: frozen? }
      $stdout.puts("#{self.class}:", *facts.map { |name, value| "  #{name.to_s.ljust(10)} = #{value}" })
    end
  end
end
