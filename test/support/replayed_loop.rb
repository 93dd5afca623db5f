# frozen_string_literal: true

require_relative "random_loop"

# The body of a RandomLoop, as a block for Cumo.compile. Its arguments are the two inputs, and a number that every
# scalar depends on.
class ReplayedLoop < RandomLoop
  # For each call: where the first input starts, and where the second does after it. Nil puts them apart.
  PLACES = [[0, nil], [0, nil], [0, 0], [1, 1], [0, nil], [4, nil], [1, 1]].freeze
  INPUT_LINES = 3

  # The variables of one run of the body. Ruby's random numbers cannot be drawn in a trace, so the first run, which
  # writes the lines, keeps its samples for the others.
  class State < LoopState
    BLEND = Cumo.kernel { |a, b| where(a > b, a - b, (a * 0.5) + index(0)) }

    def initialize(samples, inputs, number)
      super(Cumo, keeps_values: false)
      v.concat(inputs)
      @samples = samples
      @number = number
    end

    def digests(values) = values.map { |value| LoopState.instance_method(:see).bind_call(self, value).pop }

    private

    def sample(*arguments) = (@samples[arguments] ||= super).dup
    def indices(*arguments) = @samples[arguments] ||= super.freeze
    def blend(x, y) = BLEND.call(x, y)
    def see(value) = observations << value.dup
  end

  def initialize(seed) # rubocop:disable Lint/MissingSuper
    @exact = false
    @state = State.new(@samples = {}, [], 0)
    @dtypes = DTYPE_CHOICES[false].sample(2, random: Random.new(seed))
    run_round(seed, 0)
  end

  def to_proc
    lines = @state.lines.drop(INPUT_LINES)
    proc do |*inputs, number|
      State.new(@samples, inputs, number).tap { |state| lines.each { state.run(_1) } }.observations
    end
  end

  # What each call gives, and what it leaves in the inputs.
  def rounds(callable)
    size = @shape.reduce(:*)
    PLACES.each_with_index.flat_map do |(first, gap), round|
      flat = Samples.sample(Cumo, @dtypes.first, [(2 * size) + 8], seed: round)
      inputs = [first, first + (gap || size)].map { flat[_1...(_1 + size)].reshape!(*@shape) }
      @state.digests([*callable.call(*inputs, round % 3), flat])
    end
  end

  private

  def define_inputs(shape) = super(@shape = shape)
  def scalar(dtype) = dtype == :Bit ? super : "(@number + #{super})"

  # A mask would decide a shape.
  def view_of(i) = super.then { |view| view.include?(".eq(") ? ".flatten" : view }

  # The last bits of a product of floats may differ in a replay.
  def define_product = (super unless variables.last(2).any? { _1.respond_to?(:isnan) } || @dtypes.intersect?(INEXACT))
end
