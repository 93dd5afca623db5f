# frozen_string_literal: true

# The steps of a RandomProgram that write.
module RandomWrites
  WRITES = %i[element_write element_write fill store update update masked_write shifted_store].freeze

  private

  def write
    i = @random.rand(variables.size)
    @state.run(send(pick(WRITES), i)) unless @read_only.include?(i)
  end

  def element_write(i) = Array.new(@random.rand(1..3)) { "v[#{i}][#{position(i)}] = #{scalar(dtype(i))}" }.join("; ")
  def fill(i) = "fill(v[#{i}], #{scalar(dtype(i))})"
  def store(i) = "v[#{i}].store(source(v[#{partner(shape(i), [dtype(i)])}]))"
  def masked_write(i) = "v[#{i}][sample(:Bit, #{shape(i)}, #{@random.rand(1000)}) | #{corner(i)}] = #{scalar(dtype(i))}"
  def corner(i) = "xm::Int32.new(#{shape(i)}).seq.eq(0)"

  def update(i)
    operand = chance?(0.3) ? scalar(dtype(i)) : "v[#{partner(shape(i), [dtype(i)])}]"
    "update(v[#{i}], :#{pick(updates(i))}, #{operand})"
  end

  # Through repeated indices, Cumo adds floats in another order than Numo, which also repeats along a Bit's last axis.
  def updates(i)
    return operators(dtype(i)) unless @exact && @repeating.include?(i)
    return %w[store] if dtype(i) == :Bit

    Samples::INEXACT.include?(dtype(i)) ? %w[*] : operators(dtype(i))
  end

  def shifted_store(i)
    return "v[#{i}].store(source(v[#{i}].reverse))" if shape(i).last == 1 || chance?(0.3)

    to, from = ["1..-1", "0..-2"].shuffle(random: @random)
    "v[#{i}][false, #{to}] = source(v[#{i}][false, #{from}]#{" * 2" if dtype(i) != :Bit && chance?(0.5)})"
  end
end
