# frozen_string_literal: true

module Bench
  class Elementwise
    # `bytes` is the least that any implementation must read and write for each element.
    Workload = Struct.new(:label, :bytes, :work)

    # Each has a twin of the same name in python/elementwise.py. `xm` is Cumo or Numo.
    WORKLOADS = {
      "expression" => Workload.new("(a * b + c) * 2 - a / 3", 16, ->(_xm, a, b, c) { (((a * b) + c) * 2) - (a / 3) }),
      "add" => Workload.new("a + b", 12, ->(_xm, a, b, _c) { a + b }),
      "sum" => Workload.new("a.sum", 4, ->(_xm, a, _b, _c) { a.sum }),
      "ones" => Workload.new("Int32.ones(n) * 2", 4, ->(xm, a, _b, _c) { xm::Int32.ones(a.size) * 2 }),
      "copy" => Workload.new("a.dup", 8, ->(_xm, a, _b, _c) { a.dup })
    }.freeze
  end
end
