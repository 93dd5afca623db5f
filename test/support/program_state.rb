# frozen_string_literal: true

require "digest"
require "numo/narray"
require_relative "samples"

# The variables of a RandomProgram, and the words that its lines use.
class ProgramState
  attr_reader :xm, :v, :lines, :observations

  def initialize(xm, inputs, signed_zeros:)
    @xm = xm
    @v = inputs.dup
    @signed_zeros = signed_zeros
    @lines = []
    @observations = []
  end

  def run(line)
    lines << line
    instance_eval(line)
  rescue StandardError => e
    raise e, "#{e.message}, in the last line of:\n#{lines.join("\n")}"
  end

  private

  def sample(dtype, shape, seed) = Samples.sample(xm, dtype, shape, seed: seed)

  def indices(count, extent, seed)
    random = Random.new(seed)
    Array.new(count) { random.rand(extent) }
  end

  # Numo writes while it reads, so it gets a copy of whatever may overlap the target.
  def source(array) = xm == Numo ? array.dup : array

  # Numo's Bit#fill writes outside a view that starts past the first word.
  def fill(target, value) = xm == Numo ? target.store(target.new_fill(value)) : target.fill(value)

  def update(target, operator, operand)
    target.inplace.send(operator, operand.is_a?(Numeric) ? operand : source(operand))
  end

  def see(value)
    seen = value.respond_to?(:shape) ? [Samples.dtype_of(value), value.shape, digest(value)] : canonical(value).to_s
    observations << "line #{lines.size}: #{seen}"
  end

  def canonical(number)
    return number.rectangular.map { |part| canonical(part) } if number.is_a?(Complex)

    number.zero? && !@signed_zeros ? number.abs : number
  end

  def digest(array)
    bytes = case Samples.dtype_of(array)
            when :Bit then xm == Numo ? Numo::UInt8.cast(array).to_binary : unpacked(array)
            when :SFloat, :SComplex then canonical_bytes(Numo::SFloat.from_binary(array.to_binary).dup)
            when :DFloat, :DComplex then canonical_bytes(Numo::DFloat.from_binary(array.to_binary).dup)
            else array.to_binary
            end
    Digest::MD5.hexdigest(bytes)
  end

  def unpacked(bits) = bits.to_binary.unpack1("b#{bits.size}").tr("01", "\0\1")

  def canonical_bytes(floats)
    floats[floats.isnan] = Float::NAN if floats.isnan.any?
    floats[floats.eq(0)] = 0 if !@signed_zeros && floats.eq(0).any?
    floats.to_binary
  end
end
