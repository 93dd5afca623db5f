/* What the compiler cannot know of how often code runs. */
#ifndef CUMO_HINTS_H
#define CUMO_HINTS_H

/* For a short function that every op calls, or one whose constant arguments remove most of it. */
#define CUMO_INLINE static inline __attribute__((always_inline))

/* For a function that takes in all that it calls, except what is marked to stay apart. */
#define CUMO_FLAT __attribute__((flatten))

/* For a function that stays out of its caller, whose other paths then do not pay for its frame. */
#define CUMO_APART __attribute__((noinline))

/* The same for one that is seldom called at all. */
#define CUMO_RARE __attribute__((cold, noinline))

#endif
