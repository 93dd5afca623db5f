# frozen_string_literal: true

require "numo/narray"

module Fuzz
  # The objects that a case's code can ask for. The sly ones call +meddle+ whenever Cumo converts or reads them.
  module Props
    CONVERSIONS = %i[to_int to_i to_f to_r to_c to_a to_ary to_str to_hash size].freeze
    RECORD = Cumo::Struct.new do
      int32 :a
      dfloat :b, [2]
    end

    def sample(dtype, shape)
      numbers = (Cumo::Int32.new(shape).seq**2) % 7
      dtype.cast(dtype == Cumo::Bit ? numbers > 1 : numbers + 1).evaluate
    end

    def sample_file = "sample.npy".tap { |name| Cumo.save(name, sample(Cumo::UInt8, [3, 3, 3])) }

    def positive_definite = Cumo::DFloat.eye(3) + 1

    def record = RECORD

    def profile = Cumo.profile { (Cumo::DFloat.new(2000).seq + 1).sum }

    def plan = Cumo.explain(out: nil) { (Cumo::DFloat.new(2000).seq + 1).sum }

    def tiled = Cumo.tile_kernel { |x, y, block:| store(x, arange(block) + program_id, load(y, arange(block))) }

    def looped = [1].then { |list| list << list }

    def nested(depth) = depth.times.reduce(1) { |inner, _| [inner] }

    def spoiled(list, place, value) = list.dup.tap { _1[place] = value }

    # A class of its own, since a Numeric cannot have singleton methods.
    def sly(value, kind = Object)
      scene = self
      Class.new(kind) do
        CONVERSIONS.each { |name| define_method(name) { scene.meddle && value } }
        define_method(:coerce) { |other| scene.meddle && [other, value] }
        define_method(:each) { |&block| [value, value].each { block.call(scene.meddle && _1) } }
      end.new
    end

    def sly_number(value) = sly(value, Class.new(Numeric) { def <=>(_other) = -1 })

    def sly_list = Enumerator.new { |list| list << 0 << (meddle && 1) }
  end
end
