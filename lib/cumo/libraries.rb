# frozen_string_literal: true

# N-dimensional arrays with Numo::NArray's interface.
module Cumo
  # Not autoloads: as with Numo, these are undefined until a program asks for them. Rumale changes its algorithms when
  # Linalg is defined, and Random and Data would hide Ruby's own from code that includes Cumo.
  ON_DEMAND = { Data: "data", DataFrame: "data_frame", Distributed: "distributed", Linalg: "linalg",
                Optimize: "optimize", Random: "random", Sparse: "sparse" }.freeze
  private_constant :ON_DEMAND

  # Loads a library, such as Linalg or DataFrame, when it is first named.
  def self.const_missing(name)
    file = ON_DEMAND[name] or return super
    # Unlike require, autoload keeps other threads from a half-loaded library.
    SignalHandler.load { autoload_once(name, "#{__dir__}/#{file}") }
    const_defined?(name, false) ? SignalHandler.load { const_get(name) } : super
  end
end
