# frozen_string_literal: true

# Lower precision: the 16-bit floats, and TF32.
module Cumo
  # Sets Cumo.tf32? for the block alone. Other threads and fibers, also those that it starts, keep their own setting.
  # @return [Object] the block's value
  def self.with_tf32(allowed = true, &) = TF32Scope.with(allowed, &) # rubocop:disable Style/OptionalBooleanParameter

  # The composed methods whose steps would overflow 16 bits or lose digits in them. Each rounds only its result.
  module HalfPrecision
    # NArray#gemm, which scales and adds in SFloat.
    def gemm(other, addend = nil, alpha: 1, beta: 0)
      return super if addend.nil? && alpha == 1

      rounded(scaled_sum(unrounded_product(other), addend, alpha, beta))
    end

    # NArray#dot, which takes Ruby numbers as SFloat, since a half may not hold them.
    def dot(other) = ruby_numbers?(other) ? rounded(widened.dot(other)) : super

    # NArray#inner, which takes Ruby numbers likewise.
    def inner(other, axis: -1) = ruby_numbers?(other) ? rounded(widened.inner(other, axis:)) : super

    # Degrees as radians.
    def deg2rad = as_own(widened.deg2rad)

    # Radians as degrees.
    def rad2deg = as_own(widened.rad2deg)

    # A copy as a Numo::SFloat, which holds every value exactly.
    def to_numo = widened.to_numo

    private

    def widened = SFloat.cast(self)
    def rounded(result) = result.is_a?(SFloat) ? self.class.cast(result) : result
    def as_own(result) = inplace? ? as_numbers.store(result) : self.class.cast(result)
  end
  private_constant :HalfPrecision

  [HFloat, BFloat].each { |dtype| dtype.include(HalfPrecision) }
end
