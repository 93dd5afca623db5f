# frozen_string_literal: true

require_relative "samples"

# The steps of a RandomProgram that compute.
module RandomExpressions
  include Samples

  private

  def define_expression
    i = any_variable
    define(case @random.rand(10)
           when 0..4 then binary(i)
           when 5..7 then unary(i)
           when 8 then comparison(i)
           else "xm::#{pick(cast_targets(dtype(i)))}.cast(v[#{i}]).dup"
           end)
  end

  def operators(dtype)
    return %w[& | ^] if dtype == :Bit

    INTEGERS.include?(dtype) ? %w[+ - * & | ^] : %w[+ - *]
  end

  def binary(i)
    operator = pick(operators(dtype(i)))
    return "v[#{i}] #{operator} #{scalar(dtype(i))}" if chance?(0.3)

    dtypes = %w[+ - *].include?(operator) && chance?(0.3) ? NUMERIC : [dtype(i)]
    ["v[#{i}]", "v[#{partner(shape(i), dtypes)}]"].shuffle(random: @random).join(" #{operator} ")
  end

  def comparison(i)
    operator = REALS.include?(dtype(i)) ? pick(%w[eq ne lt ge]) : "eq"
    "v[#{i}].#{operator}(v[#{partner(shape(i), [dtype(i)])}])"
  end

  def unary(i)
    forms = exact_forms(dtype(i))
    forms += rounded_forms(dtype(i)) unless @exact
    pick(forms).gsub("X", "v[#{i}]")
  end

  def exact_forms(dtype)
    case dtype
    when :Bit then ["~X", "X.dup"]
    when *INTEGERS then ["-X", "~X", "X / 3", "X % 5", "X >> 1", "X.square", "X.clip(2, 9)", "100 / ((X & 7) + 1)"]
    when *FLOATS then ["-X", "X.abs", "X.floor", "X / 3", "1 / (X.abs + 1)", "X * 0.1 + X", "X.clip(-2, 3)"]
    else ["-X", "X.conj", "X.real", "X.imag", "X * X + X"]
    end
  end

  def rounded_forms(dtype)
    return [] unless INEXACT.include?(dtype)

    ["X / (X + 0.3)", "X**2", "X.abs", *%w[exp sin tanh sqrt log].map { |name| "xm::NMath.#{name}(X)" }]
  end

  def cast_targets(dtype)
    return COMPLEXES if COMPLEXES.include?(dtype)

    @exact && FLOATS.include?(dtype) ? INEXACT : NUMERIC
  end

  def reduction(dtype)
    case dtype
    when :Bit then "count_true"
    when *INTEGERS then pick(%w[sum min max ptp])
    when *FLOATS then pick(@exact ? %w[min max] : %w[sum sum mean var rms min max])
    else @exact ? "isfinite.count_true" : pick(%w[sum mean])
    end
  end

  def define_reduction
    i = any_variable
    axes = shape(i).each_index.to_a.sample(@random.rand(1..shape(i).size), random: @random).sort
    in_order = INTEGERS.include?(dtype(i)) && chance?(0.3)
    return define("v[#{i}].#{pick(%w[cumsum sort])}(axis: #{axes.first})") if in_order

    define("v[#{i}].#{reduction(dtype(i))}(axis: #{axes}, keepdims: #{axes.size == shape(i).size || chance?(0.5)})")
  end
end
