/* Every tuning threshold of the engine. docs/internals.md gives the rules that use them. */
#ifndef CUMO_THRESHOLDS_H
#define CUMO_THRESHOLDS_H
#include <stddef.h>
#include <stdint.h>

#define CUMO_KIB(count) ((size_t)(count) << 10)
#define CUMO_MIB(count) ((size_t)(count) << 20)

/* Deferring. */
#define CUMO_WINDOW_OPS 256                 /* Pending ops behind one node. */
#define CUMO_MOST_DUE_NODES 32              /* Reductions, jobs and writes that wait for a plan. */
#define CUMO_MOST_TRACED_DUE_NODES 256      /* The same in a trace, where no device is kept waiting. */
#define CUMO_PLAN_ROOTS 32                  /* Unrelated results that one plan computes. */
#define CUMO_FUSE_MAX_OPS 128               /* Plain ops in a device's kernel. Others count twice. */
#define CUMO_FUSE_MAX_ACCESSES 32           /* Its loads and stores. */
#define CUMO_UNROLLED_ELEMENTS 4            /* A reduction of no more elements for each result is an elementwise op. */
#define CUMO_DIRECT_ELEMENTS 1024           /* An op on no more contiguous host elements is not deferred. */
#define CUMO_MAX_IDLE_READERS 32            /* Pending readers that a write may check and leave alone. */
#define CUMO_LAUNCH_COST_BYTES CUMO_KIB(64) /* A launch costs as much as copying this. */
#define CUMO_DEFERRED_WRITE_BYTES CUMO_MIB(16) /* A write of no more on a device is a due node. */
#define CUMO_DEFERRED_JOB_BYTES CUMO_MIB(32)   /* So is a device's job that takes no longer than moving this. */
#define CUMO_BORDERED_BYTES CUMO_MIB(16)       /* From this size on, a write may copy the part that it leaves, */
#define CUMO_BORDER_SHARE 8                    /* if that is at most one part in this. */
#define CUMO_UNDONE_BYTES CUMO_KIB(256) /* From this size on, a write may keep old values by saving its region, */
#define CUMO_MOST_UNDONE 32             /* so many times in a row. */
#define CUMO_PENDING_BYTES_LIMIT CUMO_MIB(1024) /* Memory that only pending expressions keep alive. */
#define CUMO_HOARD_RATIO 4               /* A collection computes a result that keeps so many times its size alive. */
#define CUMO_ABANDONED_BYTES CUMO_MIB(1) /* From this size on, pending readers of a dropped array get copies */
#define CUMO_ABANDONED_SHARE 4           /* of their parts, if those cost at most one part in this of it. */

#define CUMO_KEPT_PLAN_BYTES CUMO_MIB(64) /* Of the plan cache. Most of it is room that is never touched. */

/* Compiled blocks: how many bytes of temporaries one, and all of them, keep between runs. */
#define CUMO_KEPT_REPLAY_BYTES CUMO_MIB(128)
#define CUMO_ALL_KEPT_REPLAY_BYTES CUMO_MIB(512)

/* Placement. */
#define CUMO_DEFAULT_HOST_LIMIT 32768  /* Elements. The host adds this many in the time of a launch. */
#define CUMO_WINDOW_BYTES CUMO_KIB(64) /* What reading one element fetches from the device. */
#define CUMO_WINDOW_MISS_SHARE 4       /* Once windows add up to this fraction of an array, all of it is fetched. */
#define CUMO_WRITE_LOG_LENGTH 4096     /* Element writes that go to the device together. */
#define CUMO_LOGGED_WRITE_BYTES 1024   /* Logging a write costs as much as moving this to the host and back. */
#define CUMO_WAIT_ELEMENTS (1 << 20)   /* A device checks and copies this many indices in the time of a wait. */

/* A number stored through a mask rewrites up to so many elements. More, if over one in so many are chosen. */
#define CUMO_SELECTED_ELEMENTS (1 << 25)
#define CUMO_SPARSE_SHARE 16

/* Collection: how much a pool may hand out between two collections, at least. */
#define CUMO_HOST_GARBAGE_BYTES CUMO_MIB(16)
#define CUMO_DEVICE_GARBAGE_BYTES CUMO_MIB(512)
#define CUMO_GARBAGE_SHARE 8    /* A slow collector earns more, up to one part in this of the device. */
#define CUMO_MINOR_SECONDS 2e-9 /* What a collection costs for each Ruby object. */
#define CUMO_MAJOR_SECONDS 60e-9
#define CUMO_INTERPRETER_OBJECTS 50000       /* The interpreter itself costs as much as this many more. */
#define CUMO_MINORS_PER_MAJOR 256            /* How long a large figure for the live data is trusted. */
#define CUMO_HOST_SPARE_BYTES CUMO_MIB(1024) /* Free host memory that the pool may always keep. */

/* Giving host memory back. */
#define CUMO_RECLAIM_BYTES CUMO_MIB(64) /* A host pool that holds less is left alone. */
#define CUMO_RECLAIM_MILLISECONDS 250   /* The time between two rounds. */
#define CUMO_FEWEST_IDLE_ROUNDS 4       /* For how many rounds a block must stay free, at first and at most. */
#define CUMO_MOST_IDLE_ROUNDS 128

/* Host work. */
#define CUMO_TASK_ELEMENTS 32768      /* The smallest share worth waking a thread for. */
#define CUMO_LONG_WORK_ELEMENTS 65536 /* From here on, host work lets other Ruby threads run. */
#define CUMO_PRECIOUS_ELEMENTS \
    ((int64_t)1 << 36) /* From here on, a deputy runs it, so no signal makes it start again. */
#define CUMO_LONG_ROUTINE_STEPS ((int64_t)1 << 30) /* A library routine of so many steps may be left running. */
#define CUMO_MAX_ABANDONED_ROUTINES 2              /* The next one waits while so many are left running. */
#define CUMO_MAX_ABANDONED_COMPILES 4

#endif
