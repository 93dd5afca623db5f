# frozen_string_literal: true

module Cumo
  # The base class of the dtypes: an N-dimensional array whose elements are computed when they are needed.
  class NArray
    # @!method self.[](*elements)
    #   An array of the elements, which may be nested lists, ranges or arrays. NArray itself infers the dtype.
    # @!method self.cast(source)
    #   The source as this dtype. An array that has the dtype already is returned as it is.
    # @!method self.concatenate(arrays, axis: 0)
    #   The arrays joined along an axis, in the dtype that holds them all.
    # @!method self.from_binary(bytes, shape = nil)
    #   An array of the elements packed in a String. Without a shape, it is a vector of them all.
    # @!method self.from_string(bytes, shape = nil)
    #   The same as {from_binary}.
    # @!method self.srand(seed = nil)
    #   Restarts the random numbers from a seed. Without one, it takes a seed from the system, and another in each
    #   forked child.
    # @!method shape
    #   The extent of each axis.
    # @!method size
    #   The number of elements.
    # @!method length
    #   The same as {#size}.
    # @!method total
    #   The same as {#size}.
    # @!method ndim
    #   The number of axes.
    # @!method rank
    #   The same as {#ndim}.
    # @!method contiguous?
    #   Whether the elements lie in row-major order without gaps.
    # @!method [](*index)
    #   An element, or a view. Each index is an Integer, a range, a list, an array, a Bit mask, +true+ for a whole
    #   axis, +false+ for the remaining axes or +:new+ for a new one. A single index counts in row-major order.
    # @!method []=(*index, value)
    #   Stores a value in what {#[]} selects. Through repeated indices, the last value wins.
    # @!method aref_cpu(*index)
    #   Like {#[]}, but an element is a Ruby number even when compatible mode is off.
    # @!method slice(*index)
    #   Like {#[]}, but an Integer keeps its axis.
    # @!method at(*indices)
    #   A view of the elements whose coordinates are given as one list for each axis.
    # @!method extract
    #   The element of a 0-dimensional array in compatible mode. Otherwise the array.
    # @!method extract_cpu
    #   The element of a 0-dimensional array, in either mode. Otherwise the array.
    # @!method view
    #   Another array on the same elements.
    # @!method flatten
    #   A view with one axis, in row-major order.
    # @!method transpose(*axes)
    #   A view with the axes in the given order, or reversed.
    # @!method swapaxes(first, second)
    #   A view with two axes exchanged.
    # @!method expand_dims(axis)
    #   A view with a new axis of extent 1.
    # @!method reverse(*axes)
    #   A view that runs backwards along the given axes, or along all.
    # @!method reshape(*shape)
    #   A copy with another shape. One extent may be left open, as +nil+ or +true+.
    # @!method reshape!(*shape)
    #   Changes the shape of this array, which must be contiguous.
    # @!method concatenate(*arrays, axis: 0)
    #   This array and the others, joined along an axis.
    # @!method copy
    #   The same as +dup+: a contiguous array with elements of its own.
    # @!method fill(value)
    #   Sets every element to a number.
    # @!method store(source)
    #   Sets the elements from a number, nested lists or an array, which is cast and broadcast.
    # @!method store_binary(bytes, offset = 0)
    #   Sets the elements from a String, from a byte offset on. Returns the number of bytes read.
    # @!method to_a
    #   The elements as nested Arrays.
    # @!method to_binary
    #   The elements packed in a String, in row-major order.
    # @!method to_string
    #   The same as {#to_binary}.
    # @!method coerce(other)
    #   Lets a Ruby number be the left operand.
    # @!method inplace
    #   A view that the next operation writes its result into, as in <tt>a.inplace + 1</tt>.
    # @!method inplace!
    #   Flags this array itself to receive results.
    # @!method inplace?
    #   Whether operations write their results into this array.
    # @!method out_of_place!
    #   Clears the {#inplace} flag.
    # @!method not_inplace!
    #   The same as {#out_of_place!}.
    # @!method evaluate
    #   Queues the array's computation without waiting for it, and returns the array.
    # @!method device
    #   The number of the device that holds the elements or will compute them, or nil when they are on the host.
    # @!method to_device(id)
    #   A copy on that device, or the array itself if it is there already. It does not wait.
    # @!method free
    #   Releases the memory, once no pending result needs it. False for a view or an unallocated array.
    # @!method freeze
    #   Forbids writes. If the array owns its elements, its views cannot write either.
  end
end
