# frozen_string_literal: true

# What a loop whose scalars or sizes change each round still compiles, schedules and traces once it has settled.
# The arguments are the loop's name, "plain" or "compiled", and about the size of its largest array.

require "cumo"
require "json"
require_relative "../ruby/loops"

name, mode, size = ARGV
step = Bench::Loops.new(Bench::Inputs.new(Cumo, Integer(size))).public_send(name)
step = Cumo.compile(&step) if mode == "compiled"

settled, last = (1..Bench::Loops::ROUNDS).each_slice(Bench::Loops::ROUNDS / 2).map do |rounds|
  rounds.each { |round| Cumo.evaluate(*[step.call(round)].flatten) }
  Cumo.synchronize
  counts = %i[compiles schedules].to_h { |counter| [counter, Cumo.stats.fetch(counter, nil)] }
  mode == "compiled" ? { **counts, traces: step.trace_count } : counts
end
puts JSON.generate(last.to_h { |counter, count| [counter, count && (count - settled[counter])] })
