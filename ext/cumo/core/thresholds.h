/* Every tuning threshold of the engine. docs/architecture.md gives the rules that use them. */
#ifndef CUMO_THRESHOLDS_H
#define CUMO_THRESHOLDS_H
#include <stddef.h>

#define CUMO_KIB(count) ((size_t)(count) << 10)
#define CUMO_MIB(count) ((size_t)(count) << 20)

/* Deferring. */
#define CUMO_FUSE_MAX_OPS 32                    /* Ops in one expression. */
#define CUMO_FUSE_MAX_INPUTS 8                  /* Array inputs of one expression. */
#define CUMO_FUSE_SHARED_OPS 8                  /* A larger node is stored when it gains a second consumer. */
#define CUMO_MAX_IDLE_READERS 32                /* Pending readers that a write may check and leave alone. */
#define CUMO_LAUNCH_COST_BYTES CUMO_KIB(64)     /* A launch costs as much as copying this. */
#define CUMO_PENDING_BYTES_LIMIT CUMO_MIB(1024) /* Memory that only pending expressions keep alive. */

/* Placement. */
#define CUMO_DEFAULT_HOST_LIMIT 4096   /* Elements. A launch costs about as much as this many additions. */
#define CUMO_WINDOW_BYTES CUMO_KIB(64) /* What reading one element fetches from the device. */
#define CUMO_WINDOW_MISS_SHARE 4       /* Once windows add up to this fraction of an array, all of it is fetched. */
#define CUMO_WRITE_LOG_LENGTH 4096     /* Element writes that go to the device together. */

/* Collection: how much a pool may hand out between two collections, at least. */
#define CUMO_HOST_GARBAGE_BYTES CUMO_MIB(48)
#define CUMO_DEVICE_GARBAGE_BYTES CUMO_MIB(256)
#define CUMO_MINORS_PER_MAJOR 32             /* How long a large figure for the live data is trusted. */
#define CUMO_HOST_SPARE_BYTES CUMO_MIB(1024) /* Free host memory that the pool may always keep. */

/* Host work. */
#define CUMO_TASK_ELEMENTS 32768      /* The smallest share worth waking a thread for. */
#define CUMO_LONG_WORK_ELEMENTS 65536 /* From here on, host work lets other Ruby threads run. */

#endif
