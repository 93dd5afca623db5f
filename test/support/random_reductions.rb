# frozen_string_literal: true

require_relative "samples"

# The steps of a RandomLoop that reduce.
module RandomReductions
  include Samples

  private

  def reduction(dtype)
    case dtype
    when :Bit then "count_true"
    when *INTEGERS then pick(%w[sum min max ptp])
    when *FLOATS then pick(%w[sum mean max min ptp rms] + (@exact ? [] : %w[var stddev prod]))
    else pick(%w[sum mean])
    end
  end

  def some_axes(i)
    all = [*0...shape(i).size]
    chance?(0.6) ? all.last(pick([1, 1, 2])) : all.sample(@random.rand(1..all.size), random: @random).sort
  end

  # Numo reduces some views wrongly, so it gets a copy.
  def reduced(i, axes, keepdims: true)
    nan = ", nan: true" if FLOATS.include?(dtype(i)) && chance?(0.2)
    "source(v[#{i}]).#{reduction(dtype(i))}(axis: #{axes}, keepdims: #{keepdims || axes.size == shape(i).size}#{nan})"
  end

  def define_reduction
    i = any_variable
    define(reduced(i, some_axes(i), keepdims: chance?(0.5)))
  end

  def define_siblings
    i = any_variable
    axes = some_axes(i)
    @random.rand(2..5).times { chance?(0.3) ? define_positions(i, axes.last) : define(reduced(i, axes)) }
  end

  # As in a softmax or a norm.
  def define_row_step
    i = any_variable
    return if dtype(i) == :Bit

    total = define(reduced(i, some_axes(i)))
    total = define(unary(total)) if chance?(0.3)
    define("v[#{i}] #{pick(%w[- - + *])} v[#{total}]")
  end

  def define_positions(i = any_variable, axis = any_axis(i))
    return unless shape(i).size > 1 && (@exact ? INTEGERS : REALS).include?(dtype(i))

    define("source(v[#{i}]).#{pick(%w[argmax argmin max_index min_index])}(axis: #{axis})")
  end

  def define_product
    i = any_variable
    return if dtype(i) == :Bit || shape(i).size == 1

    factor = define("sample(:#{dtype(i)}, #{[shape(i).last, *pick([[], [], [2]])]}, #{@variation.rand(1000)})")
    define(chance?(0.5) ? "v[#{i}].dot(v[#{factor}])" : "v[#{i}].mulsum(v[#{i}].reverse, axis: #{any_axis(i)})")
  end
end
