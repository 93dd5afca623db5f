/* How ElementwiseKernel and ReductionKernel reach their arguments. A thread takes runs of neighbouring points along
 * one group of axes. A reduction has a second group across it.
 *
 * The generated source has defined Index (unsigned), Position (signed), WIDTH, RANK, CROSS_RANK and STRADDLES, which
 * says that a run may pass the end of a row. It writes out the strides that it knows, and they fold away. */
#pragma once
#include "backend/cuda/kernels/device/custom_types.cuh"
#include "backend/cuda/kernels/device/fault.cuh"

namespace cumo
{

constexpr int BLOCK_THREADS = 256;

template <int Rank> struct Axes {
    Index size;
    Index extents[Rank];
};

template <int Rank, int Width> struct Run {
    Index first; // In row-major order.
    Index at[Width][Rank];
};

template <int Width, int Rank>
__device__ inline Run<Rank, Width>
locate(const Axes<Rank> &axes, Index first)
{
    Run<Rank, Width> run;
    run.first = first;
#pragma unroll
    for (int axis = Rank - 1; axis > 0; axis--) {
        run.at[0][axis] = first % axes.extents[axis];
        first /= axes.extents[axis];
    }
    run.at[0][0] = first;
#pragma unroll
    for (int lane = 1; lane < Width; lane++) {
        bool carries = true;
#pragma unroll
        for (int axis = Rank - 1; axis >= 0; axis--) {
            Index next = run.at[lane - 1][axis] + carries;
            carries = STRADDLES && axis > 0 && next == axes.extents[axis];
            run.at[lane][axis] = carries ? 0 : next;
        }
    }
    return run;
}

template <int Width> struct Point {
    Run<RANK, Width> along;
    Run<CROSS_RANK, 1> across;
};

// An array that is evenly spaced over a whole group has a step instead of strides, and needs no coordinates.
template <int Rank> struct Spacing {
    Position step;
    Position strides[Rank];

    template <int Width> __device__ Position of(const Run<Rank, Width> &run, int lane) const
    {
        Position position = Position(run.first + lane) * step;
#pragma unroll
        for (int axis = 0; axis < Rank; axis++) position += Position(run.at[lane][axis]) * strides[axis];
        return position;
    }
};

template <typename Element, int Width> struct alignas(sizeof(Element) * Width) Vector {
    Element elements[Width];
};

template <typename Value, int Width> struct Lanes {
    Value values[Width];
    __device__ Value &operator[](int lane)
    {
        return values[lane];
    }
};

enum Use { READS, UPDATES, FILLS };

template <typename Element, typename Value, Use Used, bool HasVectors> struct Array {
    Element *data;
    Spacing<RANK> along;
    Spacing<CROSS_RANK> across;

    template <int Width> __device__ Element *address(const Point<Width> &point, int lane) const
    {
        return data + (along.of(point.along, lane) + across.of(point.across, 0));
    }

    template <int Width> __device__ Lanes<Value, Width> load(const Point<Width> &point) const
    {
        Lanes<Value, Width> lanes = {};
        if constexpr (Used != FILLS) {
            Vector<Element, Width> vector;
            if constexpr (HasVectors) vector = *reinterpret_cast<Vector<Element, Width> *>(address(point, 0));
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                lanes[lane] = HasVectors ? vector.elements[lane] : *address(point, lane);
        }
        return lanes;
    }

    template <int Width> __device__ void store(const Point<Width> &point, Lanes<Value, Width> &lanes) const
    {
        if constexpr (Used != READS) {
            Vector<Element, Width> vector;
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                (HasVectors ? vector.elements[lane] : *address(point, lane)) = lanes[lane];
            if constexpr (HasVectors) *reinterpret_cast<Vector<Element, Width> *>(address(point, 0)) = vector;
        }
    }
};

// A number or a raw array: the same at every point.
template <typename Value> struct Uniform {
    Value value;

    template <typename Where> __device__ Uniform load(const Where &) const
    {
        return *this;
    }
    template <typename Where> __device__ void store(const Where &, const Uniform &) const
    {
    }
    __device__ Value operator[](int) const
    {
        return value;
    }
};

// What a thread's indices into a raw array did wrong. Logging that at the end keeps branches out of the user's loops.
struct Strays {
    const cumo_checks &checks;
    int site;
    long long count;
    long long index = 0;
    bool found = false;

    __device__ Strays *address()
    {
        return this;
    }
    __device__ ~Strays()
    {
        if (found) cumo_log_fault(checks, site, index, count);
    }
};

// An index out of bounds reaches this instead.
__device__ Vector<double, 2> spare_element;

template <typename Element> struct Raw {
    Element *elements;
    long long count;
    Strays *strays;

    __device__ Element &operator[](long long i) const
    {
        bool is_inside = (unsigned long long)i < (unsigned long long)count;
        strays->index = is_inside ? strays->index : i;
        strays->found |= !is_inside;
        return *(is_inside ? elements + i : reinterpret_cast<Element *>(&spare_element));
    }
    __device__ Element *data() const
    {
        return elements;
    }
    __device__ long long size() const
    {
        return count;
    }
};

struct Indexer {
    long long count;
    __device__ long long size() const
    {
        return count;
    }
};

// Loads the operands, calls `each` with every lane and its values, and stores the outputs.
template <int Width, typename Each, typename... Operands>
__device__ inline void
visit(const Point<Width> &point, Each each, const Operands &...operands)
{
    [&](auto... lanes) {
#pragma unroll
        for (int lane = 0; lane < Width; lane++) each(lane, lanes[lane]...);
        (operands.store(point, lanes), ...);
    }(operands.load(point)...);
}

} // namespace cumo
