# frozen_string_literal: true

# Jobs whose cost should follow their size. test/project/growth_test.rb counts it, and bench/growth.rb times it.
module GrowingJobs
  include Cumo

  RECORD = Cumo::Struct.new { int32 :a }
  WIDTH = 1100 # Wide enough to be deferred.
  ALL = {
    "a chain" => ->(n) { n.times.reduce(DFloat.zeros(WIDTH)) { |sum, _| sum + 1 } },
    "live results" => ->(n) { DFloat.new(WIDTH).seq.evaluate.then { |a| Array.new(n) { (a * _1) + 1 } } },
    "consumers of a pending value" => ->(n) { NMath.sin(DFloat.new(WIDTH).seq).then { |a| Array.new(n) { a + _1 } } },
    "a chain of views" => ->(n) { n.times.reduce(DFloat.new(WIDTH).seq) { |a, _| (a.reverse - a) * 0.5 } },
    "a running mean" => lambda do |n|
      rows = DFloat.new(64, WIDTH).seq.evaluate
      n.times.reduce(0) { |mean, i| (mean * 0.9) + ((rows + i).mean(axis: 0) * 0.1) }
    end,
    "writes under pending readers" => lambda do |n|
      rows = DFloat.new(n, WIDTH).seq.evaluate
      Array.new(n) { |i| rows[i, true] + 1 }.each_index { |i| rows[i, true] = 0 }
    end,
    "each row from the last" => lambda do |n|
      rows = DFloat.ones(n + 1, WIDTH)
      n.times { |i| rows[i + 1, true] = rows[i, true] * 2 }
      rows
    end,
    "slices written" => ->(n) { DFloat.zeros(n * 50).tap { |a| n.times { a[_1..(_1 + 1)] = 1 } } },
    "elements read and written" => ->(n) { DFloat.new(n * 10).seq.tap { |a| a.size.times { a[_1] += 1 } } },
    "views of indexed views" => ->(n) { n.times.reduce(DFloat[1, 2, 3]) { |view, _| view.slice([2, 0, 1]) } },
    "joining mixed dtypes" => ->(n) { NArray.concatenate(Array.new(n) { _1.odd? ? DFloat[1, 2] : Int32[1] }) },
    "a ragged list of arrays" => ->(n) { DFloat.cast(Array.new(n) { DFloat.ones((_1 % 3) + 1) }) },
    "splitting" => ->(n) { DFloat.new(n * 10).seq.split(n) },
    "inserting and deleting" => ->(n) { DFloat.new(n).seq.insert([*0...n], 1).delete([*0...n]) },
    "parsing" => ->(n) { NArray.parse("1 2\n" * n) },
    "rows of objects" => ->(n) { RObject.new(n, 10).seq.tap { |a| n.times { a[_1, true] = 1 } }.sum(1) },
    "records" => ->(n) { RECORD.new(n).tap { |records| n.times { records[_1] = [1] } }.to_a },
    "sparse products" => ->(n) { Cumo::Sparse::CSR.eye(n * 10).then { _1.dot(_1) + _1.transpose } }
  }.freeze

  def self.finish(job, size) = [job.call(size)].flatten.grep(NArray).each(&:evaluate)
end
