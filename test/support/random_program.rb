# frozen_string_literal: true

require_relative "program_state"
require_relative "random_expressions"
require_relative "random_views"
require_relative "random_writes"

# A seeded program of expressions, views, reductions, reads and writes. It is written line by line as it runs,
# from shapes and dtypes alone, so writing it forces nothing to be evaluated.
class RandomProgram
  include Samples
  include RandomExpressions
  include RandomViews
  include RandomWrites

  SHAPES = [[1], [7], [5, 3], [2, 3, 4], [16, 16], [33, 17], [4099], [64, 80], [3, 40, 48], [2, 5, 3, 7], [129, 65],
            [320, 336], [331, 307], [131_072], [100_003]].freeze
  STEPS = { define_expression: 9, define_view: 4, define_reduction: 2, write: 4, observe: 2 }
          .flat_map { |step, weight| [step] * weight }.freeze
  LENGTH = 30

  # With +exact+, it keeps to what Numo gets right and what has one correctly rounded answer.
  # It may read +inputs+, but never writes to them.
  def initialize(xm, seed, exact: false, inputs: [])
    @random = Random.new(seed)
    @exact = exact
    @state = ProgramState.new(xm, inputs, signed_zeros: !exact)
    @read_only = [*0...inputs.size]
    @repeating = []
    @dtypes = [DTYPES[seed % DTYPES.size], pick(NUMERIC)]
    @dtypes.each { |dtype| fresh(dtype, SHAPES[seed % SHAPES.size]) } if inputs.empty?
    LENGTH.times { send(pick(STEPS)) }
    observe_survivors
  end

  # Pending arrays for several programs to share.
  def self.shared_inputs(xm)
    a, b = [1, 2].map { |seed| Samples.sample(xm, :SFloat, [272, 256], seed: seed) }
    sum = (a * b) + 0.1
    [a, sum, (sum * sum) - b, sum.gt(b), xm::Int32.new(272, 256).seq * 3]
  end

  # What the program saw: numbers, and digests of arrays.
  def observations = @state.observations

  def to_s = @state.lines.each_with_index.map { |line, i| "#{line} # #{i + 1}" }.join("\n")

  private

  def variables = @state.v
  def pick(choices) = choices[@random.rand(choices.size)]
  def chance?(probability) = @random.rand < probability
  def dtype(i) = dtype_of(variables[i])
  def shape(i) = variables[i].shape
  def position(i) = shape(i).map { |extent| @random.rand(-extent...extent) }.join(", ")

  # Recent variables are favoured, so that expressions grow deep.
  def any_variable = chance?(0.5) ? variables.size - 1 : @random.rand(variables.size)

  def define(code)
    source = code[/\A(?:[\w.]+\()?v\[(\d+)\]/, 1]&.to_i
    @repeating << variables.size if code.include?("indices(") || @repeating.include?(source)
    @state.run("v[#{variables.size}] = #{code}")
    variables.size - 1
  end

  def fresh(dtype, shape)
    return define("sample(:#{dtype}, #{shape}, #{@random.rand(1000)})") if chance?(0.8)
    return define("xm::#{dtype}.ones(#{shape})") if dtype == :Bit || chance?(0.3)

    define("xm::#{dtype}.new(#{shape}).seq(#{@random.rand(5)}, 3)")
  end

  # A variable of one of the dtypes that broadcasts to +target+, made if there is none.
  def partner(target, dtypes)
    fitting = variables.each_index.select { |i| dtypes.include?(dtype(i)) && broadcasts?(shape(i), target) }
    return pick(fitting) if fitting.any? && chance?(0.85)

    fresh(pick((@dtypes & dtypes).then { |usual| usual.empty? ? dtypes : usual }), smaller_shape(target))
  end

  def smaller_shape(target) = chance?(0.7) ? target : target.map { |extent| pick([1, extent]) }

  def broadcasts?(from, to)
    from.size <= to.size && from.reverse.zip(to.reverse).all? { |own, wanted| own == 1 || own == wanted }
  end

  def scalar(dtype)
    return @random.rand(2) if dtype == :Bit

    INEXACT.include?(dtype) ? pick([0.1, 0.75, -1.3, 3]) : @random.rand(1..7)
  end

  # The others die unevaluated.
  def observe_survivors
    variables.each_index.to_a.shuffle(random: @random).each { |i| @state.run("see v[#{i}]") if chance?(0.6) }
  end

  def observe
    i = any_variable
    @state.run(pick(["see v[#{i}]", "see v[#{i}][#{position(i)}]", "see v[#{i}][#{position(i)}]",
                     "see v[#{i}].#{reduction(dtype(i))}"]))
  end
end
