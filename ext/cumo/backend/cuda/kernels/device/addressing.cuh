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
    if constexpr (First < End) point.at[First] = number;
}

// Turns the number of a band into its first row. The last band overlaps the one before it, by as many rows as this
// returns. They are not its to store.
template <int Rows>
__device__ inline Index
place_band(const Parameters &p, Point &point)
{
    Index own = point.at[BAND_AXIS] * Rows;
    point.at[BAND_AXIS] = min(own, Index(p.header.rows) - Rows);
    return own - point.at[BAND_AXIS];
}

__device__ constexpr bool
is_first_table(int pattern, int axis)
{
    while (--axis >= 0) {
        if (table_of(pattern, axis) >= 0) return false;
    }
    return true;
}

// Where it sees a stride of 0, the compiler loads once, and computes once what follows from that.
template <int Pattern>
__device__ inline Position
stride_of(const Parameters &p, int axis)
{
    int bit = RANK - 1 - axis < CUMO_KNOWN_AXES ? 1 << (RANK - 1 - axis) : 0;
    constexpr int ZEROS = zero_strides(Pattern), ONES = unit_strides(Pattern);
    return ZEROS & bit ? 0 : ONES & bit ? 1 : Position(p.strides[Pattern][axis]);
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
        Position coordinate = Position(point.at[axis]) + (axis == VECTOR_AXIS ? lane : 0);
        Position stride = stride_of<Pattern>(p, axis);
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
