/* What tile kernels are made of. A thread holds its share of a tile in an array of registers. */
#pragma once
#include "backend/cuda/kernels/device/fault.cuh"

// The body runs for each register `r` of a layout, and AT(x) is a function of `r`.
#define EACH(L) _Pragma("unroll") for (int r = 0; r < L::COUNT; r++)
#define AT(value) [&](int r) { return value; }

// Enough of it for integers.cuh.
struct Parameters {
    struct {
        cumo_int32 zero;
    } header;
};

__device__ constexpr int
smaller(int x, int y)
{
    return x < y ? x : y;
}

template <typename Element, int Width> struct alignas(sizeof(Element) * Width) Run {
    Element lanes[Width];
};

// Threads stand in a grid of Down x Across, which repeats to cover the tile. Each takes runs of Width columns, and of
// up to four rows. Where the tile is too small for all of them, the spare threads hold copies.
template <int Rows, int Columns, int Width, int Down, int Across> struct Layout {
    static constexpr int ROWS = Rows, COLUMNS = Columns, WIDTH = Width, DOWN = Down, ACROSS = Across;
    static constexpr int OWN_ROWS = Rows / Down, OWN_COLUMNS = Columns / Across, COUNT = OWN_ROWS * OWN_COLUMNS;
    static constexpr int HEIGHT = smaller(OWN_ROWS, 4);

    static __device__ int across()
    {
        return threadIdx.x % Across;
    }
    static __device__ int down()
    {
        return threadIdx.x / Across % Down;
    }
    static __device__ bool is_original()
    {
        return Down * Across == THREADS || threadIdx.x < Down * Across;
    }
    static __device__ int own_row(int i)
    {
        return (i / HEIGHT * Down + down()) * HEIGHT + i % HEIGHT;
    }
    static __device__ int own_column(int j)
    {
        return (j / Width * Across + across()) * Width + j % Width;
    }
    static __device__ int row(int r)
    {
        return own_row(r / OWN_COLUMNS);
    }
    static __device__ int column(int r)
    {
        return own_column(r % OWN_COLUMNS);
    }
};

// An array argument.
template <typename Element> struct Span {
    Element *data;
    cumo_int64 size;
};

// Keeps an access inside its array. Offsets are compared without a sign, so a negative one counts as too large.
struct Checked {
    const cumo_checks &checks;
    int site;
    cumo_int64 size; // It fits in an Index.

    static __device__ cumo_uint32 magnitude(cumo_int32 offset)
    {
        return offset;
    }
    static __device__ cumo_uint64 magnitude(cumo_int64 offset)
    {
        return offset;
    }

    template <typename Offset> __device__ bool holds(Offset first, int count) const
    {
        Index starts = max(Index(size) - (count - 1), Index(0));
        return magnitude(first + Index(0)) < magnitude(starts + Offset(0));
    }

    // Whether all of the thread's elements are inside. If not, it logs one and skips them all.
    template <class L, class Offset, class Mask> __device__ bool admits(Offset offset, Mask mask) const
    {
        using Signed = decltype(offset(0) + Index(0));
        auto highest = magnitude(Signed(0));
        bool is_wanted = false;
        EACH (L) {
            if (mask(r)) highest = max(highest, magnitude(Signed(offset(r))));
            is_wanted |= mask(r);
        }
        if (__builtin_expect(holds(Signed(highest), 1) || !is_wanted, 1)) return true;
        cumo_log_fault(checks, site, Signed(highest), size);
        return false;
    }
};

struct Unchecked {
    template <typename Offset> __device__ bool holds(Offset, int) const
    {
        return true;
    }
    template <class L, class Offset, class Mask> __device__ bool admits(Offset, Mask) const
    {
        return true;
    }
};

// Whether each of the thread's runs is masked out, or else whole, contiguous, aligned and in bounds. What the compiler
// cannot prove of this is tested here, so one kernel serves every stride and offset.
template <class L, int Width, typename Element, class Bounds, class Offset, class Mask>
__device__ inline bool
moves_in_runs(const Element *array, const Bounds &bounds, Offset offset, Mask mask)
{
    cumo_uint32 start = cumo_uint32(reinterpret_cast<cumo_uint64>(array) / sizeof(Element));
    bool fits = Width > 1;
#pragma unroll
    for (int r = 0; r < L::COUNT; r += Width) {
        bool is_whole = ((start + cumo_uint32(offset(r))) % Width == 0) & bounds.holds(offset(r), Width);
#pragma unroll
        for (int i = 1; i < Width; i++) {
            fits &= mask(r + i) == mask(r);
            is_whole &= decltype(offset(r))(cumo_uint64(offset(r)) + i) == offset(r + i);
        }
        fits &= is_whole | !mask(r);
    }
    return fits;
}

template <class L, typename Held, typename Element, class Bounds, class Offset, class Mask, class Other>
__device__ inline void
load(Held (&tile)[L::COUNT], const Element *array, Bounds bounds, Offset offset, Mask mask, Other other)
{
    constexpr int WIDTH = smaller(L::WIDTH, 16 / sizeof(Element));
    EACH (L) tile[r] = other(r);
    if (moves_in_runs<L, WIDTH>(array, bounds, offset, mask)) {
#pragma unroll
        for (int r = 0; r < L::COUNT; r += WIDTH) {
            if (!mask(r)) continue;
            Run<Element, WIDTH> run = *reinterpret_cast<const Run<Element, WIDTH> *>(array + offset(r));
#pragma unroll
            for (int i = 0; i < WIDTH; i++) tile[r + i] = run.lanes[i];
        }
    } else if (bounds.template admits<L>(offset, mask)) {
        EACH (L) {
            if (mask(r)) tile[r] = array[offset(r)];
        }
    }
}

template <class L, typename Element, class Bounds, class Offset, class Mask, class Tile>
__device__ inline void
store(Element *array, Bounds bounds, Offset offset, Mask mask, Tile tile)
{
    constexpr int WIDTH = smaller(L::WIDTH, 16 / sizeof(Element));
    if (!L::is_original()) return;
    if (moves_in_runs<L, WIDTH>(array, bounds, offset, mask)) {
#pragma unroll
        for (int r = 0; r < L::COUNT; r += WIDTH) {
            Run<Element, WIDTH> run;
#pragma unroll
            for (int i = 0; i < WIDTH; i++) run.lanes[i] = tile(r + i);
            if (mask(r)) *reinterpret_cast<Run<Element, WIDTH> *>(array + offset(r)) = run;
        }
    } else if (bounds.template admits<L>(offset, mask)) {
        EACH (L) {
            if (mask(r)) array[offset(r)] = tile(r);
        }
    }
}

__device__ inline void
atomicAdd(cumo_int64 *total, cumo_int64 value)
{
    atomicAdd(reinterpret_cast<cumo_uint64 *>(total), cumo_uint64(value));
}

template <class L, typename Element, class Bounds, class Offset, class Mask, class Tile>
__device__ inline void
atomic_add(Element *array, Bounds bounds, Offset offset, Mask mask, Tile tile)
{
    if (!L::is_original() || !bounds.template admits<L>(offset, mask)) return;
    EACH (L) {
        if (mask(r)) atomicAdd(array + offset(r), tile(r));
    }
}

// Each element is 0, or the number of a fault that has spoiled a value that matters. Fault n is site n - 1.
template <class L, class Faults>
__device__ inline void
check(const cumo_checks &checks, Faults faults)
{
    cumo_int32 highest = 0;
    EACH (L) highest = max(highest, cumo_int32(faults(r)));
    if (__builtin_expect(highest > 0, 0)) cumo_log_fault(checks, highest - 1);
}

// Puts a tile in shared memory, where row i and column j are at i * RowPitch + j * ColumnPitch.
template <class L, int RowPitch, int ColumnPitch, typename Held, class Tile>
__device__ inline void
stage(Held *staged, Tile tile)
{
    constexpr int WIDEST = smaller(L::WIDTH, 16 / sizeof(Held));
    constexpr int WIDTH = ColumnPitch == 1 && RowPitch % WIDEST == 0 ? WIDEST : 1;
    if (!L::is_original()) return;
#pragma unroll
    for (int r = 0; r < L::COUNT; r += WIDTH) {
        Run<Held, WIDTH> run;
#pragma unroll
        for (int i = 0; i < WIDTH; i++) run.lanes[i] = tile(r + i);
        *reinterpret_cast<Run<Held, WIDTH> *>(staged + L::row(r) * RowPitch + L::column(r) * ColumnPitch) = run;
    }
}

template <typename Held>
__device__ inline Held
from_partner(Held own, int distance)
{
    cumo_uint32 words[(sizeof own + 3) / 4] = {};
    memcpy(words, &own, sizeof own);
#pragma unroll
    for (cumo_uint32 &word : words) word = __shfl_xor_sync(~0U, word, distance);
    memcpy(&own, words, sizeof own);
    return own;
}

// The first half of a reduction. For each row, or each column, every warp that shares it leaves one of its Parts.
template <class L, bool OfRows, int Parts, typename Held, class Tile, class Combine>
__device__ inline void
reduce(Held *parts, Tile tile, Combine combine)
{
    constexpr int KEPT = OfRows ? L::OWN_ROWS : L::OWN_COLUMNS;
    constexpr int SHARERS = (OfRows ? L::ACROSS : L::DOWN) / Parts; // Within a warp.
    constexpr int SPACING = OfRows ? 1 : L::ACROSS;
    int place = OfRows ? L::across() : L::down();
#pragma unroll
    for (int kept = 0; kept < KEPT; kept++) {
        Held total = tile(OfRows ? kept * L::OWN_COLUMNS : kept);
#pragma unroll
        for (int i = 1; i < L::COUNT / KEPT; i++)
            total = combine(total, tile(OfRows ? kept * L::OWN_COLUMNS + i : i * L::OWN_COLUMNS + kept));
#pragma unroll
        for (int half = SHARERS / 2; half > 0; half /= 2) total = combine(total, from_partner(total, half * SPACING));
        int position = OfRows ? L::own_row(kept) : L::own_column(kept);
        if (L::is_original() && place % SHARERS == 0) parts[position * Parts + place / SHARERS] = total;
    }
}

// The second half, which each thread does for the results that it needs.
template <int Parts, typename Held, class Combine>
__device__ inline Held
total_at(const Held *parts, int position, Combine combine)
{
    Held total = parts[position * Parts];
#pragma unroll
    for (int i = 1; i < Parts; i++) total = combine(total, parts[position * Parts + i]);
    return total;
}

template <int Count, int Length, typename Held, class Position>
__device__ inline void
read_runs(Held (&values)[Count], const Held *staged, Position position)
{
    constexpr int WIDTH = smaller(Length, 16 / sizeof(Held));
#pragma unroll
    for (int r = 0; r < Count; r += WIDTH) {
        Run<Held, WIDTH> run = *reinterpret_cast<const Run<Held, WIDTH> *>(staged + position(r));
#pragma unroll
        for (int i = 0; i < WIDTH; i++) values[r + i] = run.lanes[i];
    }
}

// Adds a matrix product to a tile. Both factors are staged with one row for each step of the inner axis.
template <class L, int Inner, int LeftPitch, int RightPitch, typename Held, class MultiplyAdd>
__device__ inline void
dot(Held (&tile)[L::COUNT], const Held *left, const Held *right, MultiplyAdd multiply_add)
{
    constexpr int UNROLLED = smaller(Inner, 16);
#pragma unroll 1
    for (int first = 0; first < Inner; first += UNROLLED) {
#pragma unroll
        for (int step = 0; step < UNROLLED; step++) {
            Held x[L::OWN_ROWS], y[L::OWN_COLUMNS];
            read_runs<L::OWN_ROWS, L::HEIGHT>(x, left + (first + step) * LeftPitch, AT(L::own_row(r)));
            read_runs<L::OWN_COLUMNS, L::WIDTH>(y, right + (first + step) * RightPitch, AT(L::own_column(r)));
            EACH (L) tile[r] = multiply_add(x[r / L::OWN_COLUMNS], y[r % L::OWN_COLUMNS], tile[r]);
        }
    }
}
