# frozen_string_literal: true

# What test/fixtures/numo.marshal and cumo.marshal hold: Marshal.dump(MarshalSample.build(Numo)), and so for Cumo.
module MarshalSample
  NUMERIC = %i[Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 SFloat DFloat SComplex DComplex].freeze

  def self.build(xm)
    {
      numeric: NUMERIC.map { |dtype| xm.const_get(dtype)[[1, 2, 3], [4, 5, 127]] },
      bits: xm::Bit[[1, 0, 1, 1], [0, 0, 1, 0]],
      objects: xm::RObject[2**70, "text", 1/3r],
      nested: [{ view: xm::DFloat[[0.5, -1.5], [2.25, 1e300]].transpose }],
      scalar: xm::Int16.cast(-7),
      empty: xm::SFloat[]
    }
  end
end
