# frozen_string_literal: true

require_relative "values"

module Fuzz
  # The arguments that methods expect. A call gets deep only if most of its arguments fit.
  module Fitting
    def self.list(text) = Values.list(text)

    COMMON = list("<ARRAY> ; <ARRAY> ; <ARRAY> ; itself_again ; <ARRAY> ; <SMALL> ; <SMALL> ; [0, 1] ; 0.5")
    INDEX = list("<SMALL> ; <SMALL> ; true ; false ; (0..1) ; [2, 0] ; :new ; Cumo::Int32[1] ; Cumo::Bit[1, 0, 1]")
    # What a parameter of each name usually takes.
    BY_NAME = {
      /\A(\[\]=?|slice|at|aref_cpu|indices|index|subscripts)\z/ => INDEX,
      /\A(axis|axes)\z/ => list("0 ; 1 ; -1 ; [0] ; [0, 1] ; [0, 2, 3] ; nil"),
      /shape|extents/ => list("[3, 3] ; [3, 3] ; 3 ; [3] ; [3, 3, 3, 3] ; [2, 3]"),
      /\A(new|transpose|swapaxes|expand_dims|[kmnpq]|offset|count|seed|rank|device|id|step|reps)\z/ => %w[<SMALL>],
      /stride|pad|size|ranks|classes|times|repeats|grid|block|minlength/ => list("1 ; 2 ; 3 ; [1, 2]"),
      /keepdims|nan|shuffle|drop_last|channels_last|resident|replace|vals_only|descending/ => %w[true false],
      /dtype|klass|\Atype/ => list("Cumo::<DTYPE> ; Cumo::<DTYPE> ; :float32 ; :int32 ; :string"),
      /path|file/ => list('"a.npy" ; "a.npz" ; "a.safetensors" ; "a.csv" ; sample_file'),
      /\A(names?|keys?|on|by|field)\z/ => list(':a ; :b ; :c ; "a"'),
      /\A(rows|columns)\z/ => list("[0, 1, 2] ; [2, 2, 0] ; Cumo::Int32[0, 1, 1] ; ({ a: [1, 2, 3] })"),
      /values|gamma|beta|running|inv_std|x_init/ => list("[1.5, 2, 3] ; Cumo::<DTYPE>[1, 2, 3]"),
      /\A(loc|scale|mean|std|low|high|[dD]f\w*|eps|decay|tol|rcond|prob\w*|sigma)\z/ => list("0.5 ; 1 ; 3 ; 40.0"),
      /fnc/ => list("->(x) { (x * x).sum } ; ->(x) { [(x * x).sum, x * 2] }"),
      /jcb/ => list("->(x) { x * 2 } ; true"),
      /bounds/ => list("Cumo::DFloat[[0, 1], [0, 2], [-1, 1]]"),
      /uplo/ => %w[U L].map(&:dump), /driver/ => %w[gen sym pos svd sdd].map(&:dump), /\Ahow\z/ => %w[:left :inner],
      /\Amode\z/ => list('0 ; 1 ; 2 ; "r" ; "economic"'),
      /combine/ => list(":+ ; ->(a, b) { a * b }"), /identity/ => %w[<SMALL>],
      /string|binary|text|source\z|bytes/ => list('"\1" * 72 ; "1 2\n3 4" ; "%g"'),
      /transforms/ => list("[Cumo::Data.crop(<SMALL>, padding: 2), Cumo::Data.flip] ; [Cumo::Data.cutout(<EXTREME>)]")
    }.freeze

    FLOATS = %w[SFloat DFloat DFloat].freeze
    ARRAYS = %w[<ARRAY>].freeze
    VECTORS = ["sample(Cumo::<DTYPE>, [3])"].freeze
    # What gets the methods of a subject past their first checks: the dtypes and shapes of arrays, the keywords that it
    # needs or takes, how many arguments it takes, the values of some parameters by name, and those of the others.
    SUBJECTS = {
      /conv|pool/ => { dtypes: FLOATS, shapes: %w[3,3,3,3], needs: %i[pad stride], pad: %w[1 1 0], stride: %w[1 1 2],
                       ksize: %w[3 [3,3] 2], b: VECTORS, w_shape: %w[[3,3,3,3]], pad_value: %w[0 nil], takes: [],
                       others: ARRAYS },
      /batch_norm/ => { dtypes: FLOATS, shapes: %w[3,3], mean: VECTORS, var: VECTORS, axis: %w[[0]], takes: [],
                        others: ARRAYS },
      /Linalg|Blas|gemm|dot/ => { dtypes: FLOATS + %w[DComplex], shapes: %w[3,3 3,3 3,3 2,3 3,1 1,1], counts: [1, 2],
                                  ipiv: %w[Cumo::Int32[1,2,3]], others: ARRAYS + ["positive_definite"] },
      /Sparse/ => { shapes: %w[3,3], dtypes: FLOATS, others: %w[<ARRAY> <SPARSE> 2] },
      /Optimize/ => { others: %w[5] }, /bincount/ => { takes: %i[minlength], counts: [0, 1] },
      /Tiled|Autotuned/ => { counts: [2], needs: %i[grid block], takes: %i[warps], block: %w[2 4], others: ARRAYS },
      /Kernel/ => { counts: [1, 1, 2], takes: %i[axis out shape], others: ARRAYS },
      /DataFrame/ => { takes: %i[a z], a: ["[:sum, :b]", ":z", "<COLUMN>"],
                       others: %w[<COLUMN> <COLUMN> <FRAME> 1 :a] },
      /Loader\.new/ => { counts: [1, 2], others: ARRAYS }, /from_(dlpack|memory_view)|save/ => { others: ARRAYS },
      /marshal_load/ => { others: ["spoiled(itself_again.marshal_dump, <SMALL>, <HOSTILE>)"] },
      /reshape/ => { counts: [1, 2], reshape: %w[true 3 1], reshape!: %w[true 3 1] },
      /\.(\w*sum|prod|min|max|arg|mean|var|stddev|rms|ptp|cum|sort|count|reverse|all\?|any\?)/ =>
        { counts: [0, 0, 1, 2], others: %w[0 -1 1] }
    }.freeze
  end
end
