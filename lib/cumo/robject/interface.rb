# frozen_string_literal: true

module Cumo
  # The methods that ext/cumo/ruby/objects defines, and their other names. As in Numo, +nan:+ changes nothing.
  class RObject
    # @!method self.cast(source)
    #   An array of the elements of an array, of nested lists or of a range. Any other object gives a 0-d array.
    # @!method self.[](*elements)
    #   An array of the arguments, which may be nested lists.
    # @!method self.maximum(left, right, nan: false)
    #   The larger of each pair of elements.
    # @!method self.minimum(left, right, nan: false)
    #   The smaller of each pair of elements.
    # @!method shape
    #   The extent of each axis.
    # @!method size
    #   The number of elements.
    # @!method ndim
    #   The number of axes.
    # @!method contiguous?
    #   Whether the elements lie row by row, without gaps.
    # @!method [](*indices)
    #   The object at Integer coordinates, or else a view of what the indices select.
    # @!method aref_cpu(*indices)
    #   The same as #[].
    # @!method []=(*indices, value)
    #   Stores the last argument in what the others select.
    # @!method slice(*indices)
    #   Like #[], but keeps the axes that an Integer selects from.
    # @!method at(*indices)
    #   A view of the elements whose coordinates are listed, axis by axis.
    # @!method view
    #   A view of all the elements.
    # @!method flatten
    #   A view with one axis.
    # @!method transpose(*axes)
    #   A view with the axes in the given order, or else reversed.
    # @!method swapaxes(first, second)
    #   A view with two axes exchanged.
    # @!method expand_dims(axis)
    #   A view with a new axis of size 1.
    # @!method reverse(*axes)
    #   A view that runs backwards along the axes.
    # @!method reshape!(*extents)
    #   Changes the shape of a contiguous array.
    # @!method inplace
    #   A view that takes the results of operations on it.
    # @!method inplace?
    #   Whether operations write their results into this array.
    # @!method inplace!
    #   Makes operations write their results into this array.
    # @!method out_of_place!
    #   Makes operations give new arrays.
    # @!method store(source)
    #   Copies an array or a list of lower rank, which is broadcast. Any other list is cut or padded with zeros, and any
    #   other object fills.
    # @!method fill(object)
    #   Sets every element to the same object.
    # @!method allocate
    #   Makes an unallocated array readable. Its elements start as nil.
    # @!method free
    #   Lets go of the objects. False for a view or an unallocated array.
    # @!method to_a
    #   The objects in nested Arrays.
    # @!method ==(other)
    #   Whether +other+ has the same shape and equal elements.
    # @!method coerce(other)
    #   Lets a number be the left operand.
    # @!method isnan
    #   Whether each element is NaN.
    # @!method isinf
    #   Whether each element is an infinity.
    # @!method isposinf
    #   Whether each element is positive infinity.
    # @!method isneginf
    #   Whether each element is negative infinity.
    # @!method isfinite
    #   Whether each element is a finite number.
    # @!method sum(*axes, axis: nil, keepdims: false)
    #   The sum along the axes.
    # @!method prod(*axes, axis: nil, keepdims: false)
    #   The product along the axes.
    # @!method mulsum(other, *axes, axis: nil, keepdims: false)
    #   The sum of the products with +other+, along the axes.
    # @!method mean(*axes, axis: nil, keepdims: false)
    #   The mean along the axes.
    # @!method var(*axes, axis: nil, keepdims: false)
    #   The variance along the axes, divided by n - 1.
    # @!method stddev(*axes, axis: nil, keepdims: false)
    #   The square root of #var.
    # @!method rms(*axes, axis: nil, keepdims: false)
    #   The root of the mean square along the axes.
    # @!method min(*axes, axis: nil, keepdims: false)
    #   The smallest element along the axes.
    # @!method max(*axes, axis: nil, keepdims: false)
    #   The largest element along the axes.
    # @!method minmax(*axes, axis: nil, keepdims: false)
    #   Both #min and #max.
    # @!method ptp(*axes, axis: nil, keepdims: false)
    #   The largest element less the smallest, along the axes.
    # @!method argmin(*axes, axis: nil, keepdims: false)
    #   Where the first smallest element is along the axes.
    # @!method argmax(*axes, axis: nil, keepdims: false)
    #   Where the first largest element is along the axes.
    # @!method min_index(*axes, axis: nil, keepdims: false)
    #   Like #argmin, but as flat indices.
    # @!method max_index(*axes, axis: nil, keepdims: false)
    #   Like #argmax, but as flat indices.
    # @!method cumsum(*axes, axis: nil)
    #   The running sum along the axes.
    # @!method cumprod(*axes, axis: nil)
    #   The running product along the axes.

    # The array itself, since nothing is deferred.
    def evaluate = self

    # A view: as in Numo, objects count as real.
    def conj = view

    alias length size
    alias total size
    alias rank ndim
    alias not_inplace! out_of_place!
    alias indgen seq
    alias pow **
    alias > gt
    alias >= ge
    alias < lt
    alias <= le
    alias close_to nearly_eq
    alias conjugate conj
    alias im conj
  end
end
