# frozen_string_literal: true

require_relative "program_state"

# The variables of a RandomLoop, and the words that only its lines use.
class LoopState < ProgramState
  # With +keeps_values+, an observation is a copy of the value, for comparing within a tolerance.
  def initialize(xm, keeps_values:)
    super(xm, [], signed_zeros: true)
    @keeps_values = keeps_values
  end

  private

  def part(flat, offset, shape) = flat[offset...(offset + shape.reduce(:*))].reshape!(*shape)
  def together(*arrays) = xm == Cumo && Cumo.evaluate(*arrays)
  def blend(x, y) = (@blend ||= Cumo.kernel { |a, b| where(a > b, a - b, (a * 0.5) + index(0)) }).call(x, y)

  def see(value)
    value = Cumo::SFloat.cast(value) if value.is_a?(Cumo::HFloat) || value.is_a?(Cumo::BFloat)
    return super unless @keeps_values

    observations << (value.respond_to?(:shape) ? Samples.convert(xm, source(value)) : value)
  end
end
