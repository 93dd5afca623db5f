#include "base/file.h"

#include <errno.h>
#include <unistd.h>

#include "base/threads/workers.h"
#include "base/thresholds.h"

#define PIECE_BYTES CUMO_MIB(2)

bool
cumo_file_read_piece(const cumo_file_read *job, size_t start, size_t bytes, char *target)
{
    for (size_t done = 0; done < bytes;) {
        if (atomic_load(job->failure) != 0) return false;
        ssize_t count = pread(job->descriptor, target + done, bytes - done, job->offset + (off_t)(start + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            atomic_store(job->failure, count == 0 ? CUMO_FILE_ENDED : errno);
        }
    }
    return true;
}

static void
read_in_place(void *argument, int64_t piece, int worker)
{
    const cumo_file_read *job = argument;
    size_t start = (size_t)piece * PIECE_BYTES;
    size_t rest = job->bytes - start;
    cumo_file_read_piece(job, start, rest < PIECE_BYTES ? rest : PIECE_BYTES, job->target + start);
}

void
cumo_file_read_all(void *job)
{
    size_t bytes = ((const cumo_file_read *)job)->bytes;
    cumo_run_tasks(read_in_place, job, (int64_t)((bytes + PIECE_BYTES - 1) / PIECE_BYTES));
}
