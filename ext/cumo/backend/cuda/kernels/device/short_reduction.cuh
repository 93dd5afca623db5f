/* Reductions of many short rows or columns. A thread folds all the elements of UNROLL results, in order. */

__device__ __forceinline__ void
run(const Parameters &p)
{
    Point points[UNROLL];
    Total totals[UNROLL];
    bool counts[UNROLL];
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        Index result = (Index(blockIdx.x) * UNROLL + i) * CUMO_BLOCK_THREADS + threadIdx.x;
        counts[i] = result < Index(p.header.size);
        locate<0, KEPT_RANK>(p, counts[i] ? result : 0, points[i]);
        totals[i] = identity(p);
    }

#pragma unroll 1
    for (Index at = 0; at < Index(p.header.reduced); at += WIDTH) {
        Values<WIDTH> values[UNROLL];
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            locate<KEPT_RANK, RANK>(p, at, points[i]);
            load_values(p, points[i], values[i]);
        }
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            Total terms[WIDTH];
            map(p, values[i], terms);
#pragma unroll
            for (int lane = 0; lane < WIDTH; lane++) totals[i] = combine(p, totals[i], terms[lane]);
            store_values(p, points[i], counts[i], values[i]);
        }
    }

#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        Values<1> values;
        locate<KEPT_RANK, RANK>(p, 0, points[i]);
        finish(p, totals[i], values, 0);
        store_results(p, points[i], counts[i], values);
    }
}
