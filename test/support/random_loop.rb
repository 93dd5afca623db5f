# frozen_string_literal: true

require_relative "loop_state"
require_relative "random_program"
require_relative "random_reductions"

# A seeded loop whose body leaves views, reductions, gathers and products pending on each other. Each round makes the
# same choices, over inputs of another size, alignment and overlap, and with other scalars.
class RandomLoop < RandomProgram
  include RandomReductions

  # The host defers reductions from 65,536 elements on.
  SHAPES = [[700, 129], [300, 256], [24_000, 3], [4, 18_000], [5, 16_380], [40, 48, 36], [150, 120, 4], [11, 2, 3300],
            [270, 270], [9000, 8], [6, 20, 25, 24]].freeze
  STEPS = { define_expression: 5, define_view: 3, define_shift: 2, define_broadcast: 1, define_gather: 1,
            define_reduction: 2, define_row_step: 4, define_siblings: 2, define_positions: 1, define_product: 1,
            define_special: 1, write: 2, evaluate_several: 1, observe: 1 }
          .flat_map { |step, weight| [step] * weight }.freeze
  DTYPE_CHOICES = { true => %i[DFloat DFloat DFloat DComplex Int32 Int64],
                    false => %i[SFloat SFloat SFloat DFloat DFloat SComplex Int32 Int16 UInt8 Int64] }.freeze
  # Each round's sizes and overlap. A plan is cached when it is seen twice, so a third round of one form recalls it.
  FORMS = [0, 1, 1, 1].freeze
  ROUNDS = FORMS.size
  LENGTH = 14
  MOST_ELEMENTS = 400_000

  # With +exact+, it keeps to what Numo gets right, and to results that a rounding error moves only a little.
  def initialize(xm, seed, exact: false) # rubocop:disable Lint/MissingSuper
    @exact = exact
    @state = LoopState.new(xm, keeps_values: exact)
    @dtypes = DTYPE_CHOICES[exact].sample(2, random: Random.new(seed))
    ROUNDS.times { |round| run_round(seed, round) }
  end

  private

  # Each step has a seed of its own, since a draw that depends on a size may take more or fewer bits.
  def run_round(seed, round)
    @variation = Random.new((seed * ROUNDS) + round)
    @form = Random.new((seed * ROUNDS) + FORMS[round])
    growth = 2 * FORMS[round]
    define_inputs(SHAPES[seed % SHAPES.size].map { |extent| extent > 8 ? extent + @form.rand(0..growth) : extent })
    [*[nil] * LENGTH, :observe_survivors].each_with_index do |step, i|
      @random = Random.new((seed * 100) + i)
      send(step || pick(STEPS))
    end
  end

  # The two inputs are the same elements, or overlap, or lie apart.
  def define_inputs(shape)
    @read_only = []
    @repeating = []
    size = shape.reduce(:*)
    first = [0, 1, 4].sample(random: @variation)
    @state.run("v.clear; @flat = sample(:#{@dtypes.first}, [#{(2 * size) + 8}], #{@variation.rand(1000)})")
    [first, first + [0, 1, size].sample(random: @form)].each { define("part(@flat, #{_1}, #{shape})") }
    define("v[0] + v[1]")
  end

  def dtype(i) = super.then { |name| %i[HFloat BFloat].include?(name) ? :SFloat : name }
  def scalar(dtype) = dtype == :Bit ? super : super + @variation.rand(3)
  def size(i) = variables[i].size
  def any_variable = chance?(0.6) ? variables.size - 1 - @random.rand(2) : @random.rand(variables.size)
  def any_axis(i) = @random.rand(shape(i).size)
  def along(i, axis, subscript) = Array.new(shape(i).size) { _1 == axis ? subscript : "true" }.join(", ")

  # A rounding error may flip a comparison, and a narrow float's errors would outgrow the tolerance.
  def comparison(i) = @exact && INEXACT.include?(dtype(i)) ? "v[#{i}].dup" : super
  def cast_targets(dtype) = @exact ? super & %i[DFloat DComplex Int32 Int64] : super
  def exact_forms(dtype) = @exact ? super - ["X.floor"] : super

  def view_of(i)
    return ".diagonal" if shape(i).size > 1 && shape(i).last(2).min > 1 && chance?(0.15)

    chance?(0.15) ? ".reshape(#{shape(i).first}, #{size(i) / shape(i).first})" : super
  end

  def define_shift
    i = any_variable
    axis = any_axis(i)
    return if shape(i)[axis] < 3

    define(["0..-3", "1..-2", "2..-1"].map { "v[#{i}][#{along(i, axis, _1)}]" }.join(" #{operators(dtype(i)).first} "))
  end

  def define_broadcast
    i = any_variable
    axis = any_axis(i)
    operator = pick(operators(dtype(i)))
    return define("v[#{i}] #{operator} v[#{i}][#{along(i, axis, "-1..-1")}]") if 3 * size(i) > MOST_ELEMENTS

    define("v[#{i}].expand_dims(-1) #{operator} sample(:#{dtype(i)}, [3], #{@variation.rand(1000)})")
  end

  def define_gather
    i = any_variable
    positions = "(xm::Int32.new(#{shape(i)}).seq * #{pick([3, 7])} + #{@variation.rand(9)}) % #{size(i)}"
    define("v[#{i}].dup[#{positions}]")
  end

  # What Numo lacks.
  def define_special
    i = any_variable
    return define_expression if @exact || !FLOATS.include?(dtype(i))

    define(pick(["xm::HFloat.cast(v[#{i}])", "xm::BFloat.cast(v[#{i}])", "blend(v[#{i}], v[#{i}].reverse)",
                 "xm::Random::Generator.new(seed: #{@variation.rand(9)}).normal(shape: #{shape(i)})"]))
  end

  def evaluate_several = @state.run("together(#{Array.new(3) { "v[#{any_variable}]" }.join(", ")})")

  def observe_survivors
    evaluate_several if chance?(0.5)
    variables.each_index.reverse_each { |i| @state.run("see v[#{i}]") if i == variables.size - 1 || chance?(0.25) }
  end
end
