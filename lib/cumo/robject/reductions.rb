# frozen_string_literal: true

module Cumo
  # The methods that work along axes. They take +axis:+ and +keepdims:+; as in Numo, +nan:+ changes nothing.
  class RObject
    # The sum along the axes.
    def sum(*axes) = reduce_lanes(axes) { |lane| total_of(lane) }

    # The product along the axes.
    def prod(*axes) = reduce_lanes(axes) { |lane| lane.reduce(1) { |product, x| x * product } }

    # The mean along the axes.
    def mean(*axes) = reduce_lanes(axes) { |lane| mean_of(lane) }

    # The variance along the axes, divided by n - 1.
    def var(*axes) = reduce_lanes(axes) { |lane| variance_of(lane) }

    # The square root of #var.
    def stddev(*axes) = reduce_lanes(axes) { |lane| Math.sqrt(variance_of(lane)) }

    # The root of the mean square along the axes.
    def rms(*axes) = reduce_lanes(axes) { |lane| Math.sqrt(mean_of(lane.map { |x| x.abs * x.abs })) }

    # The smallest element along the axes.
    def min(*axes) = reduce_lanes(axes) { |lane| lane[best(lane, :<)] }

    # The largest element along the axes.
    def max(*axes) = reduce_lanes(axes) { |lane| lane[best(lane, :>)] }

    # Both #min and #max.
    def minmax(*axes) = [min(*axes), max(*axes)]

    # The largest element less the smallest, along the axes.
    def ptp(*axes) = reduce_lanes(axes) { |lane| lane[best(lane, :>)] - lane[best(lane, :<)] }

    # Where the first smallest element is along the axes.
    def argmin(*axes) = as_positions(reduce_lanes(axes) { |lane| best(lane, :<) })

    # Where the first largest element is along the axes.
    def argmax(*axes) = as_positions(reduce_lanes(axes) { |lane| best(lane, :>) })

    # Like #argmin, but as flat indices.
    def min_index(*axes) = best_index(axes, :<)

    # Like #argmax, but as flat indices.
    def max_index(*axes) = best_index(axes, :>)

    # The running sum along the axes.
    def cumsum(*axes) = accumulate(axes, :+)

    # The running product along the axes.
    def cumprod(*axes) = accumulate(axes, :*)

    # The sum of the products with +other+, along the axes.
    def mulsum(other, *axes)
      products = view * factor(other).view
      marked = reduced_axes.map { |axis| axis - ndim }
      products.sum(*(axes.empty? && marked.size < ndim ? marked : axes))
    end

    protected

    # One list for each element of the result, of the objects that reduce to it.
    def lanes(axes)
      raise ShapeError, "cannot reduce an empty array of shape #{shape}" if empty?

      order = lane_order(axes)
      (order == order.sort ? self : transpose(*order)).objects.each_slice(shape.values_at(*axes).reduce(1, :*)).to_a
    end

    private

    def lane_order(axes) = (0...ndim).to_a - axes + axes

    def reduce_lanes(arguments, &)
      axes = reduced_axes(*arguments)
      results = lanes(axes).map(&)
      filler = 1 if arguments.last.is_a?(Hash) && arguments.last[:keepdims]
      extents = shape.each_with_index.filter_map { |extent, axis| axes.include?(axis) ? filler : extent }
      extents.empty? ? results[0] : result_of(extents, results)
    end

    def accumulate(arguments, operator)
      axes = reduced_axes(*arguments)
      running = lanes(axes).each do |lane|
        (1...lane.size).each { |i| lane[i] = lane[i - 1].public_send(operator, lane[i]) }
      end
      result = inplace? ? self : RObject.new(shape)
      result.transpose(*lane_order(axes)).write(running.flatten(1))
      result
    end

    # Array#sum would compensate for rounding, which Numo does not.
    def total_of(lane) = lane.reduce(0) { |total, x| x + total }

    def mean_of(lane) = total_of(lane) / lane.size.to_f

    def variance_of(lane)
      middle = mean_of(lane)
      total_of(lane.map { |x| (x - middle).abs.then { |distance| distance * distance } }) / (lane.size - 1.0)
    end

    def best(lane, test) = (1...lane.size).reduce(0) { |found, i| lane[i].public_send(test, lane[found]) ? i : found }

    def best_index(arguments, test)
      indices = RObject.new(shape).seq.lanes(reduced_axes(*arguments))
      as_positions(reduce_lanes(arguments) { |lane| indices.shift.fetch(best(lane, test)) })
    end

    def as_positions(result)
      return result unless result.is_a?(RObject)

      size > Int32::MAX ? Int64.cast(result) : Int32.cast(result)
    end
  end
end
