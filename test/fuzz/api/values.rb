# frozen_string_literal: true

module Fuzz
  # Pieces of Ruby code. A word in capitals between < and > stands for a piece that Arguments draws.
  module Values
    def self.list(text) = text.split(/\n| ; /).map(&:strip).freeze

    SMALL = %w[0 1 1 2 2 3 3 4 -1 -2].freeze
    EXTREME = %w[31 32 33 64 65 -33 255 2**31-1 2**31 -2**31 2**32 2**32+1 2**53 2**55 2**56 2**61 2**62 2**63-1 -2**63
                 1-2**63 2**63 2**64-1 2**64 10**30 -10**30 0.5 -0.0 1e19 -1e19 1e308 5e-324 Float::NAN 1r/3 1+2i
                 Float::INFINITY -Float::INFINITY Complex(Float::NAN,1)].map { "(#{_1})" }.freeze
    LARGE_SHAPES = %w[70 1100 33,40].freeze
    SHAPES = (%w[3 3 3,3 3,3 3,3 2,3 3,1 1 1,1 2,3,3 3,3,3,3 3,3,3,3] + LARGE_SHAPES).freeze
    ODD_SHAPES = ["", "0", "0,3", "3,0", "2,0,2", "*[1]*32", "*[1]*30,3,3", "*[1]*31"].freeze
    STATES = ([""] * 30) + list(<<~RUBY)
      .transpose ; .reverse ; .freeze ; .inplace ; .inplace ; .flatten[[0,0]] ; .dup ; .view ; .diagonal ; .to_host
      .then { _1[false,[0,0,0]] } ; .then { _1[false,1..] } ; .then { _1[false,:sum] } ; .tap(&:free) ; .new_narray
      .then { |x| x.view.tap { x.free } } ; .class.allocate ; .then { _1 * _1 } ; .then { _1 * _1 } ; .fill(0)
      .fill(Float::NAN) ; .fill(<EXTREME>) ; .coerce(2)[0] ; .to_device(1) ; .tap(&:to_dlpack) ; .freeze.view
    RUBY

    HOSTILE = list(<<~'RUBY')
      <EXTREME> ; <EXTREME> ; <EXTREME> ; <EXTREME> ; <EXTREME> ; <EXTREME> ; <SMALL> ; <ANY_ARRAY> ; <ANY_ARRAY>
      <ANY_ARRAY> ; <ANY_ARRAY> ; itself_again ; itself_again ; nil ; true ; false ; :new ; :a ; Object.new
      BasicObject.new ; "" ; "a" ; "%s%n%*d" ; "%99999999999d" ; "\xFF\0" ; "1".encode("UTF-16LE") ; "a" * 5000
      [] ; [[]] ; [nil] ; [<HOSTILE>] ; [<SMALL>, <HOSTILE>] ; [<HOSTILE>, <HOSTILE>] ; [[<HOSTILE>], [1, 2]]
      [<EXTREME>, <EXTREME>] ; [0, <EXTREME>] ; [<EXTREME>, 0] ; [1] * 33 ; [0] * 70 ; [2] * 32 ; ({})
      ({ a: <HOSTILE> }) ; looped ; nested(33) ; nested(31) ; nested(500) ; (0..) ; (..2) ; (nil..nil) ; (3..0)
      (<SMALL>..<EXTREME>) ; (<EXTREME>...<SMALL>) ; (0..2).step(<EXTREME>) ; (<EXTREME>..).step(-1) ; ("a".."c")
      [1, 2].each ; [1, 2].cycle ; sly(<SMALL>) ; sly(<SMALL>) ; sly(<EXTREME>) ; sly([0, 1]) ; sly("a") ; sly(<ARRAY>)
      sly_number(<SMALL>) ; sly_number(<SMALL>) ; [sly_number(1), 2, 0] ; [[1, sly_number(0)], [2, 0]] ; sly_list
      [sly_list, [1]] ; (sly_number(0)..sly_number(1)) ; Cumo::NArray ; Cumo::Struct ; Cumo::RObject ; String
      Class.new(Cumo::DFloat) ; Numo::DFloat[1, 2, 3] ; Numo::Int32.new(3) ; Numo::RObject[1, nil] ; <SPARSE> ; <FRAME>
      <COLUMN> ; record.new(3) ; ->(*) { <HOSTILE> } ; Time.at(0)
    RUBY

    WRONG_KINDS = list(<<~RUBY)
      true ; "a" ; ({}) ; ({ a: 1 }) ; String ; Cumo::NArray ; Cumo::Int32 ; proc { 1 } ; Object.new ; BasicObject.new
      1.5 ; 1i ; 3 ; -1 ; Float::NAN ; [] ; [nil] ; [:a, "b"] ; [[1, 2], [3, 4]] ; [Object.new] ; (0..1) ; ("a".."b")
      Cumo::Bit[1, 0, 1] ; Cumo::Int32[1, 0, 2] ; Cumo::DComplex[1, 0, 2] ; Cumo::DFloat.cast(1) ; Cumo::DFloat.eye(3)
      Cumo::RObject[1, 0, 2] ; record.new(3) ; Numo::DFloat[1, 2, 3] ; Cumo::Sparse::CSR.eye(3) ; Time.at(0) ; sly(1)
      Cumo::DataFrame::Column.new([1, 2, 3]) ; Cumo::DataFrame.new(a: [1, 2, 3])
    RUBY

    SPARSE = list(<<~RUBY)
      Cumo::Sparse::CSR.from_dense(<ARRAY>) ; Cumo::Sparse::COO.eye(3) ; Cumo::Sparse::CSR.eye(3)
      Cumo::Sparse::COO.from_dense(positive_definite) ; Cumo::Sparse::CSR.from_dense(positive_definite.triu)
      Cumo::Sparse::COO.from_triplets([0, 1], [2, 0], [1.5, 2], shape: [3, <EXTREME>])
      Cumo::Sparse::CSR.from_triplets([], [], [], shape: [3, 3])
    RUBY
    COLUMN = list(<<~RUBY)
      Cumo::DataFrame::Column.new([4, nil, 9]) ; Cumo::DataFrame::Column.new(["x", nil, ""])
      Cumo::DataFrame::Column.new([true, nil, false]) ; Cumo::DataFrame::Column.new(Cumo::<DTYPE>[1, 2, 3])
      Cumo::DataFrame::Column.new([Time.at(0), nil, Time.at(9)]) ; Cumo::DataFrame::Column.new([], type: :int8)
    RUBY
    FRAME = ["a: <COLUMN>, b: [0.5, nil, Float::NAN], c: [1, 1, 2]", "a: <COLUMN>"].map { "Cumo::DataFrame.new(#{_1})" }
    # How to come by an instance of each class that is not an array's. Any other is allocated and left blank.
    INSTANCES = {
      /Sparse/ => SPARSE, /Column/ => COLUMN, /Groups/ => ["<FRAME>.group_by(:a)"], /DataFrame/ => FRAME,
      /Struct/ => list("record.new(3).allocate ; record.new(2, 3) ; record.cast([[1, [2, 3]]]).freeze"),
      /Generator/ => ["Cumo::Random::Generator.new(seed: 1)"], /DLPack/ => ["<ARRAY>.to_dlpack"],
      /Loader/ => ["Cumo::Data::Loader.new(<ARRAY>, batch_size: 2, seed: 1, resident: <SMALL>.even?)"],
      /FileSource/ => ["Cumo::Data.npy(sample_file)"], /Neural/ => ["Cumo::SFloat.new(3, 3, 3, 3).seq"],
      /Kernels::Elementwise/ => list("Cumo.kernel { |x| x * 2 } ; Cumo.kernel { |x, y| [x / y, index(0)] }"),
      /Compiled/ => list("Cumo.compile { |*values| values } ; Cumo.compile { |*| Cumo::SFloat.new(2).rand }"),
      /Kernels::Reduction/ => ["Cumo.reduction_kernel(combine: :+, identity: 0) { |x| x * x }"],
      /Tiled/ => %w[tiled], /Autotuned/ => ["tiled.autotune([{ block: 2 }, { block: 4 }])"],
      /Profile\z/ => %w[profile], /Line/ => %w[profile.lines.first],
      /Flush/ => ["Cumo::Profile::Flush.new(:a, 1, nil)"], /Plan/ => %w[plan],
      /Profile::Launch/ => %w[plan.launches.last],
      /Profile::Part/ => %w[plan.launches.last.parts.last], /Profile::Store/ => %w[plan.launches.last.stores.last],
      /ElementwiseKernel/ => ['Cumo::CUDA::ElementwiseKernel.new("T x", "T y", "y = x", name: "k")'],
      /ReductionKernel/ => ['Cumo::CUDA::ReductionKernel.new("T x", "T y", map: "x", reduce: "a + b", identity: "0")'],
      /RawKernel/ => ['Cumo::CUDA::RawKernel.new("", "k")'], /Device/ => ["Cumo::CUDA::Device.new(<SMALL>)"],
      /Scalar/ => ["Cumo::CUDA::Scalar.new(Cumo::<DTYPE>, <SMALL>)"]
    }.freeze
  end
end
