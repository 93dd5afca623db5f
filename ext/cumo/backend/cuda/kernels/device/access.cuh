/* Loads and stores of the Width elements that a thread works on. */

template <typename Element, int Width>
struct alignas(sizeof(Element) * (Width & -Width) < 16 ? sizeof(Element) * (Width & -Width) : 16) Vector {
    Element lanes[Width];
};

// Reads the aligned words around the elements. Storage ends at the end of a word.
template <bool Reversed, typename Element, int Width>
__device__ inline void
load_shifted(const Element *lowest, Vector<Element, Width> &values)
{
    constexpr int WORDS = sizeof values / 4;
    cumo_uint32 excess = cumo_uint32(reinterpret_cast<cumo_uint64>(lowest)) & 3;
    const auto *aligned = reinterpret_cast<const cumo_uint32 *>(reinterpret_cast<const char *>(lowest) - excess);
    cumo_uint32 words[WORDS + 1];
#pragma unroll
    for (int i = 0; i <= WORDS; i++) words[i] = aligned[i < WORDS || excess > 0 ? i : 0];
#pragma unroll
    for (int i = 0; i < WORDS; i++) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * excess);
#pragma unroll
    for (int lane = 0; lane < Width; lane++) {
        constexpr int PER_WORD = Width / WORDS;
        values.lanes[Reversed ? Width - 1 - lane : lane] =
            Element(words[lane / PER_WORD] >> (lane % PER_WORD * 8 * sizeof(Element)));
    }
}

// The threads of a whole warp have consecutive vectors, each HEAD elements past an aligned address. Each stores the
// aligned vector that starts inside its own, and ends in the next thread's. The warp's two ends go element by element.
template <typename Element, int Width>
__device__ inline void
store_passed(Element *first, const Vector<Element, Width> &values)
{
    constexpr int PASSED = Width - HEAD;
    Vector<Element, Width> aligned;
#pragma unroll
    for (int lane = 0; lane < Width; lane++) {
        Element value = values.lanes[lane];
        if (threadIdx.x % 32 == (lane < PASSED ? 0 : 31))
            *reinterpret_cast<Vector<Element, 1> *>(first + lane) = {value};
        if (lane < PASSED) {
            cumo_uint64 bits = 0;
            memcpy(&bits, &value, sizeof value);
            bits = sizeof value > 4 ? __shfl_down_sync(~0U, bits, 1) : __shfl_down_sync(~0U, cumo_uint32(bits), 1);
            memcpy(&value, &bits, sizeof value);
        }
        aligned.lanes[(lane + HEAD) % Width] = value;
    }
    if (threadIdx.x % 32 < 31) *reinterpret_cast<Vector<Element, Width> *>(first + PASSED) = aligned;
}

template <int Access, int Pattern, int Move> struct Elements {
    // Asks the card's cache for the element. That is right even while another kernel may still write it.
    template <typename Element> static __device__ void prefetch(const Parameters &p, const Point &point)
    {
        const Element *address =
            static_cast<const Element *>(p.accesses[Access].data) + position_of<Pattern>(p, point, 0);
#ifdef __CUDA_ARCH__
        asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
    }

    template <typename Element, int Width>
    static __device__ void load(const Parameters &p, const Point &point, Vector<Element, Width> &values)
    {
        const Element *data = static_cast<const Element *>(p.accesses[Access].data);
        if constexpr (Move == CUMO_MOVE_VECTOR) {
            values = *reinterpret_cast<const Vector<Element, Width> *>(data + position_of<Pattern>(p, point, 0));
        } else if constexpr ((Move == CUMO_MOVE_SHIFTED || Move == CUMO_MOVE_REVERSED) && Width > 1) {
            constexpr bool REVERSED = Move == CUMO_MOVE_REVERSED;
            load_shifted<REVERSED>(data + position_of<Pattern>(p, point, REVERSED ? Width - 1 : 0), values);
        } else {
#pragma unroll
            for (int lane = 0; lane < Width; lane++) {
                const Element *address = data + position_of<Pattern>(p, point, Move == CUMO_MOVE_UNIFORM ? 0 : lane);
                values.lanes[lane] = reinterpret_cast<const Vector<Element, 1> *>(address)->lanes[0];
            }
        }
    }

    template <typename Element, int Width>
    static __device__ void store(const Parameters &p, const Point &point, bool active,
                                 const Vector<Element, Width> &values)
    {
        Element *data = static_cast<Element *>(p.accesses[Access].data);
        if (!active) return;
        if constexpr (Move == CUMO_MOVE_VECTOR) {
            *reinterpret_cast<Vector<Element, Width> *>(data + position_of<Pattern>(p, point, 0)) = values;
        } else if constexpr (Move == CUMO_MOVE_PASSED && Width > 1) {
            store_passed(data + position_of<Pattern>(p, point, 0), values);
        } else {
#pragma unroll
            for (int lane = 0; lane < Width; lane++) {
                *reinterpret_cast<Vector<Element, 1> *>(data +
                                                        position_of<Pattern>(p, point, lane)) = {values.lanes[lane]};
            }
        }
    }
};

template <int Access, int Pattern, int Move> struct Positions {
    template <typename Element> static __device__ void prefetch(const Parameters &, const Point &)
    {
    }

    template <int Width>
    static __device__ void load(const Parameters &p, const Point &point, Vector<cumo_int64, Width> &values)
    {
#pragma unroll
        for (int lane = 0; lane < Width; lane++) {
            constexpr bool ALIGNED = Move == CUMO_MOVE_VECTOR;
            constexpr int PHASE = phase_of(Access) % Width;
            Position position =
                Position(p.accesses[Access].offset) + position_of<Pattern>(p, point, ALIGNED ? 0 : lane);
            // Shown the low bits, the compiler finds the work that lanes share, such as a block of random bits.
            if constexpr (ALIGNED && PHASE > 0) {
                cumo_int64 own = position & -Width, next = (position + Width) & -Width;
                values.lanes[lane] = lane < Width - PHASE ? own | (lane + PHASE) : next | (lane + PHASE - Width);
            } else {
                values.lanes[lane] = ALIGNED ? cumo_int64(position & -Width) | lane : position;
            }
        }
    }
};

template <int Access, int Pattern, int Move> struct Bits {
    template <typename Element> static __device__ void prefetch(const Parameters &, const Point &)
    {
    }

    static __device__ Position bit_at(const Parameters &p, const Point &point, int lane)
    {
        return Position(p.accesses[Access].offset) + position_of<Pattern>(p, point, lane);
    }

    static __device__ cumo_uint32 *word_of(const Parameters &p, Position bit)
    {
        return static_cast<cumo_uint32 *>(p.accesses[Access].data) + (bit >> 5);
    }

    template <int Width>
    static __device__ void load(const Parameters &p, const Point &point, Vector<cumo_bit, Width> &values)
    {
        if constexpr (Move == CUMO_MOVE_EACH || Move == CUMO_MOVE_UNIFORM) {
#pragma unroll
            for (int lane = 0; lane < Width; lane++) {
                Position bit = bit_at(p, point, Move == CUMO_MOVE_EACH ? lane : 0);
                values.lanes[lane] = *word_of(p, bit) >> (bit & 31) & 1;
            }
        } else {
            constexpr bool REVERSED = Move == CUMO_MOVE_REVERSED;
            Position lowest = bit_at(p, point, REVERSED ? Width - 1 : 0);
            cumo_uint32 next = Move == CUMO_MOVE_VECTOR ? 0 : *word_of(p, lowest + Width - 1);
            cumo_uint32 bits = __funnelshift_r(*word_of(p, lowest), next, cumo_uint32(lowest));
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                values.lanes[REVERSED ? Width - 1 - lane : lane] = bits >> lane & 1;
        }
    }

    // Every thread of the warp must come here, active or not.
    template <int Width>
    static __device__ void store(const Parameters &p, const Point &point, bool active,
                                 const Vector<cumo_bit, Width> &values)
    {
        if constexpr (Move == CUMO_MOVE_PACKED) {
            constexpr int SHARERS = 32 / Width;
            cumo_uint32 word = 0;
#pragma unroll
            for (int lane = 0; lane < Width; lane++) word |= cumo_uint32(values.lanes[lane]) << lane;
            word = active ? word << (threadIdx.x % SHARERS * Width) : 0;
#pragma unroll
            for (int distance = 1; distance < SHARERS; distance *= 2) word |= __shfl_xor_sync(~0U, word, distance);
            if (active && threadIdx.x % SHARERS == 0) *word_of(p, bit_at(p, point, 0)) = word;
        } else if (active) {
#pragma unroll
            for (int lane = 0; lane < Width; lane++) {
                Position bit = bit_at(p, point, lane);
                cumo_uint32 mask = 1U << (bit & 31);
                values.lanes[lane] ? atomicOr(word_of(p, bit), mask) : atomicAnd(word_of(p, bit), ~mask);
            }
        }
    }
};

// The generated source lists its accesses as X(number, kind, element type, pattern, move).
#define CUMO_DECLARE_VALUES(access, Kind, Element, pattern, move) Vector<Element, Width> a##access;
#define CUMO_LOAD_VALUES(access, Kind, Element, pattern, move)        \
    if constexpr (move != CUMO_MOVE_TILED && move < CUMO_MOVE_SHARED) \
        Kind<access, pattern, move>::load(p, point, values.a##access);
#define CUMO_STORE_VALUES(access, Kind, Element, pattern, move) \
    Kind<access, pattern, move>::store(p, point, active, values.a##access);

template <int Width> struct Values {
    CUMO_LOADS(CUMO_DECLARE_VALUES)
    CUMO_STORES(CUMO_DECLARE_VALUES)
    CUMO_RESULTS(CUMO_DECLARE_VALUES)
};

template <int Width>
__device__ inline void
load_values(const Parameters &p, const Point &point, Values<Width> &values)
{
    CUMO_LOADS(CUMO_LOAD_VALUES)
}

template <int Width>
__device__ inline void
store_values(const Parameters &p, const Point &point, bool active, const Values<Width> &values)
{
    CUMO_STORES(CUMO_STORE_VALUES)
}

template <int Width>
__device__ inline void
store_results(const Parameters &p, const Point &point, bool active, const Values<Width> &values)
{
    CUMO_RESULTS(CUMO_STORE_VALUES)
}
