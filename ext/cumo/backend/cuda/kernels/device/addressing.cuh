/* From a thread's number to positions in arrays. The generated source has defined the
 * kernel's constants, Index (unsigned), Position (signed) and table_of. */

struct Parameters {
    cumo_launch_header header;
    cumo_launch_axis axes[RANK];
    cumo_int64 strides[PATTERNS][RANK];
    cumo_launch_access accesses[ACCESSES];
    cumo_launch_table tables[TABLES + 1];
    cumo_uint64 scalars[SCALAR_WORDS + 1];
};

struct Point {
    Index at[RANK];
    Index number; // In row-major order: among the reduced points, if there are any.
};

template <typename Element>
__device__ inline Element
scalar_at(const Parameters &p, int word)
{
    Element value;
    memcpy(&value, &p.scalars[word], sizeof value);
    return value;
}

__device__ inline cumo_uint32
high_half(cumo_uint32 x, cumo_uint32 y)
{
    return __umulhi(x, y);
}

__device__ inline cumo_uint64
high_half(cumo_uint64 x, cumo_uint64 y)
{
    return __umul64hi(x, y);
}

// Sets the coordinates on axes [First, End) from a row-major number. That on BAND_AXIS counts bands.
template <int First, int End>
__device__ inline void
locate(const Parameters &p, Index number, Point &point)
{
    point.number = number;
#pragma unroll
    for (int axis = End - 1; axis > First; axis--) {
        const cumo_launch_axis &a = p.axes[axis];
        Index quotient = (high_half(number, Index(a.magic)) + number) >> int(a.shift);
        point.at[axis] = number - quotient * Index(a.extent);
        number = quotient;
    }
    point.at[First] = number;
}

__device__ constexpr bool
is_first_table(int pattern, int axis)
{
    while (--axis >= 0) {
        if (table_of(pattern, axis) >= 0) return false;
    }
    return true;
}

// The position of the element `lane` steps along the vector axis from the point.
template <int Pattern>
__device__ inline Position
position_of(const Parameters &p, Point point, int lane)
{
    if constexpr (DENSE_PATTERNS >> Pattern & 1) return Position(point.number + lane);
    if (STRADDLES && lane > 0) {
        locate<KEPT_RANK % RANK, RANK>(p, point.number + lane, point);
        lane = 0;
    }
    Position position = 0;
    const cumo_int64 *entry = nullptr;
    Position entry_stride = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; axis++) {
        if (axis == BAND_AXIS && FIXED_PATTERNS >> Pattern & 1) continue;
        Position coordinate = Position(point.at[axis]) + (axis == VECTOR_AXIS ? lane : 0);
        Position stride = Position(p.strides[Pattern][axis]);
        int table = table_of(Pattern, axis);
        if (table < 0) {
            position += coordinate * stride;
        } else if (JOINT_PATTERNS >> Pattern & 1) {
            entry =
                (is_first_table(Pattern, axis) ? p.tables[table].entries : entry) + coordinate * p.tables[table].step;
            entry_stride = stride;
        } else {
            position += Position(p.tables[table].entries[coordinate * p.tables[table].step]) * stride;
        }
    }
    if constexpr (JOINT_PATTERNS >> Pattern & 1) position += Position(*entry) * entry_stride;
    return position;
}
