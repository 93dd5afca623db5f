/* Distributions that are drawn by rejection, in double precision. An element has one block of the stream,
 * and each attempt goes deeper below it. No parameter switches to an approximation. */
#ifndef CUMO_FORMULA_SAMPLERS_H
#define CUMO_FORMULA_SAMPLERS_H
#include "kernel/formulas/philox.h"

/* Too long to be copied into every loop and lane. */
#ifdef __CUDACC__
#define CUMO_SAMPLER static __device__ __noinline__
#else
#define CUMO_SAMPLER static __attribute__((noinline, unused))
#endif

/* Over two attempts in three succeed, so the chance of running out is below 1e-120. */
#define CUMO_MOST_ATTEMPTS 256

/* In (0, 1), and symmetric about a half. */
CUMO_FORMULA double
cumo_open_unit(cumo_uint64 bits)
{
    return ((double)(cumo_int64)(bits >> 12) + 0.5) * 0x1p-52;
}

/* log(1 + x) - x, which for a small x would cancel to nothing. */
CUMO_FORMULA double
cumo_log1p_minus(double x)
{
    if (!(fabs(x) < 1.0 / 64)) return log1p(x) - x;
    double sum = 0;
    for (int power = 10; power >= 2; power--) sum = 1.0 / power - x * sum;
    return -x * x * sum;
}

/* For a shape of at least 1. Marsaglia and Tsang, "A Simple Method for Generating Gamma Variables". */
CUMO_SAMPLER double
cumo_random_gamma(cumo_uint64 block, cumo_uint64 seed, double shape)
{
    double d = shape - 1.0 / 3;
    double c = 1 / (3 * sqrt(d));
    for (cumo_uint32 attempt = 0; attempt < CUMO_MOST_ATTEMPTS; attempt++) {
        cumo_random_block bits = cumo_philox(block, 2 * attempt, seed);
        double x = sqrt(-2 * log(cumo_open_unit(bits.low))) * cos(3.141592653589793 * cumo_open_unit(bits.high));
        double t = c * x;
        if (t <= -1) continue;
        double u = cumo_open_unit(cumo_philox(block, 2 * attempt + 1, seed).low);
        /* Their bound, x**2 / 2 + d * (1 - v + log(v)), without the terms that cancel. */
        if (u < 1 - 0.0331 * x * x * x * x || log(u) < d * (3 * cumo_log1p_minus(t) + t * t * (1.5 - t)))
            return t < -0.25 ? d * (1 + t) * (1 + t) * (1 + t) : d + d * (t * (3 + t * (3 + t)));
    }
    return d;
}

/* The logarithm of a Poisson probability. `excess` is count - mean, which the caller has with all its digits.
 * The saddle-point form is from Loader, "Fast and Accurate Computation of Binomial Probabilities". */
CUMO_SAMPLER double
cumo_log_poisson(double count, double mean, double excess)
{
    if (count < 16) {
        double factorial = 1;
        for (int factor = 2; factor <= count; factor++) factorial *= factor;
        return count * log(mean) - mean - log(factorial);
    }
    double r = 1 / (count * count);
    double stirling = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / count;
    return count * cumo_log1p_minus(-excess / count) - log(6.283185307179586 * count) / 2 - stirling;
}

/* The successes in `trials` trials, each with a chance p of at most a half. Poisson's is the limit where p is 0. */
typedef struct {
    cumo_uint64 trials;
    double p, mean;
} cumo_count_law;

/* Walks up from 0, whose probability is given, until the probabilities add up to a uniform deviate. */
CUMO_FORMULA cumo_uint64
cumo_count_by_inversion(cumo_uint64 block, cumo_uint64 seed, cumo_count_law law, double chance_of_zero)
{
    for (cumo_uint32 attempt = 0; attempt < CUMO_MOST_ATTEMPTS; attempt++) {
        double rest = cumo_open_unit(cumo_philox(block, attempt, seed).low);
        double chance = chance_of_zero;
        /* Rounding may leave a remainder that no count uses up. */
        for (int count = 0; (cumo_uint64)count <= law.trials && chance > 0x1p-80; count++) {
            if (rest < chance) return (cumo_uint64)count;
            rest -= chance;
            chance *= (law.mean - count * law.p) / ((1 - law.p) * (count + 1));
        }
    }
    return 0;
}

/* The logarithm of a count's probability, plus a constant: successes and failures are each Poisson's. */
CUMO_FORMULA double
cumo_count_weight(cumo_count_law law, cumo_uint64 count, double excess)
{
    double weight = cumo_log_poisson((double)count, law.mean, excess);
    if (law.p == 0) return weight;
    return weight + cumo_log_poisson((double)(law.trials - count), (double)law.trials - law.mean, -excess);
}

/* For a mean of at least 10: BTRS, from Hormann, "The Generation of Binomial Random Variates".
 * It works in steps from the mean's whole part, since a double cannot tell large counts apart. */
CUMO_FORMULA cumo_uint64
cumo_count_by_rejection(cumo_uint64 block, cumo_uint64 seed, cumo_count_law law)
{
    cumo_uint64 whole = (cumo_uint64)law.mean;
    double fraction = law.mean - (double)whole;
    double deviation = sqrt(law.mean * (1 - law.p));
    double b = 1.15 + 2.53 * deviation;
    double a = -0.0873 + 0.0248 * b + 0.01 * law.p;
    for (cumo_uint32 attempt = 0; attempt < CUMO_MOST_ATTEMPTS; attempt++) {
        cumo_random_block bits = cumo_philox(block, attempt, seed);
        double u = cumo_open_unit(bits.low) - 0.5;
        double v = cumo_open_unit(bits.high);
        double margin = 0.5 - fabs(u);
        double steps = floor((2 * a / margin + b) * u + fraction + 0.5);
        if (!(fabs(steps) < 0x1p52) || steps < -(double)whole || steps > (double)(law.trials - whole)) continue;
        cumo_uint64 count = whole + (cumo_uint64)(cumo_int64)steps;
        if (margin >= 0.07 && v <= 0.92 - 4.2 / b) return count;

        int to_mode = fraction + law.p >= 1;
        double height = v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b);
        double peak = cumo_count_weight(law, whole + to_mode, to_mode - fraction);
        if (log(height) <= cumo_count_weight(law, count, steps - fraction) - peak) return count;
    }
    return whole;
}

CUMO_SAMPLER cumo_uint64
cumo_random_count(cumo_uint64 block, cumo_uint64 seed, cumo_count_law law)
{
    if (law.mean >= 10) return cumo_count_by_rejection(block, seed, law);
    return cumo_count_by_inversion(block, seed, law, exp(law.p == 0 ? -law.mean : (double)law.trials * log1p(-law.p)));
}

/* A mean that no integer holds gives the largest. */
CUMO_FORMULA cumo_uint64
cumo_random_poisson(cumo_uint64 block, cumo_uint64 seed, double mean)
{
    cumo_count_law law = {~0ULL, 0, mean};
    return mean < 0x1p64 ? cumo_random_count(block, seed, law) : law.trials;
}

CUMO_FORMULA cumo_uint64
cumo_random_binomial(cumo_uint64 block, cumo_uint64 seed, cumo_uint64 trials, double p)
{
    double rarer = p > 0.5 ? 1 - p : p;
    cumo_count_law law = {trials, rarer, (double)trials * rarer};
    cumo_uint64 count = cumo_random_count(block, seed, law);
    return p > 0.5 ? trials - count : count;
}

#endif
