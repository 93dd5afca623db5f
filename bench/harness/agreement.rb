# frozen_string_literal: true

module Bench
  # Compares two fingerprints of a result: its shape, and samples from its first element to its last.
  # Several results have an Array of fingerprints.
  module Agreement
    module_function

    # Gives nil if they agree, or else the first difference in words.
    def difference(ours, theirs, tolerance)
      ours, theirs = [ours, theirs].map { |fingerprints| [fingerprints].flatten }
      return "there are #{theirs.size} results, but Cumo has #{ours.size}" if ours.size != theirs.size

      differences = ours.zip(theirs).map { |pair| compare(*pair, tolerance) }
      index = differences.index(&:itself)
      index && "#{"in result #{index}, " if ours.size > 1}#{differences[index]}"
    end

    def compare(ours, theirs, tolerance)
      return "the shape is #{theirs["shape"]}, but Cumo's is #{ours["shape"]}" if ours["shape"] != theirs["shape"]

      allowed = tolerance * ours["samples"].select(&:finite?).map(&:abs).push(0).max
      pairs = ours["samples"].zip(theirs["samples"])
      index = pairs.index { |x, y| !close?(x, y, allowed) }
      index && "sample #{index} is #{pairs[index].last}, but Cumo's is #{pairs[index].first}"
    end

    # No row should give a NaN, so one is close to nothing.
    def close?(x, y, allowed) = (x - y).abs <= allowed
  end
end
