#include "backend/cuda/kernels/disk_cache_limit.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"

#define STEM_LENGTH 16
#define TEMPORARY_LENGTH 6

/* A survey leaves this share of the limit free, which the process may fill before it looks again. */
#define SLACK 8

typedef struct {
    char name[STEM_LENGTH + TEMPORARY_LENGTH + 2];
    struct timespec used;
    int64_t bytes;
} entry;

typedef struct {
    entry *entries;
    size_t count, capacity;
    int64_t bytes;
} survey;

/* A process that was killed while it wrote leaves a temporary file. */
static bool
is_entry_name(const char *name)
{
    if (strspn(name, "0123456789abcdef") != STEM_LENGTH || name[STEM_LENGTH] != '.') return false;
    const char *extension = name + STEM_LENGTH + 1;
    return strcmp(extension, "cubin") == 0 || strcmp(extension, "cu") == 0 || strlen(extension) == TEMPORARY_LENGTH;
}

static bool
add(survey *found, const char *name, const struct stat *facts)
{
    if (found->count == found->capacity) {
        size_t capacity = 2 * found->capacity + 64;
        entry *entries = realloc(found->entries, capacity * sizeof *entries);
        if (!entries) return false;
        found->entries = entries;
        found->capacity = capacity;
    }
    entry *next = &found->entries[found->count++];
    *next = (entry){.used = facts->st_mtim, .bytes = facts->st_size};
    memcpy(next->name, name, strlen(name) + 1);
    found->bytes += next->bytes;
    return true;
}

static survey
take_survey(DIR *folder)
{
    survey found = {0};
    struct stat facts;
    for (const struct dirent *file; (file = readdir(folder));) {
        bool counts = is_entry_name(file->d_name) &&
                      fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
                      S_ISREG(facts.st_mode) && facts.st_uid == geteuid();
        if (counts && !add(&found, file->d_name, &facts)) break;
    }
    return found;
}

static int
by_use(const void *first, const void *second)
{
    struct timespec a = ((const entry *)first)->used;
    struct timespec b = ((const entry *)second)->used;
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static void
shrink(const char *directory, int64_t bytes)
{
    DIR *folder = opendir(directory);
    if (!folder) return;
    survey found = take_survey(folder);
    if (found.entries && found.bytes > bytes) {
        qsort(found.entries, found.count, sizeof *found.entries, by_use);
        for (size_t i = 0; i < found.count && found.bytes > bytes; i++) {
            unlinkat(dirfd(folder), found.entries[i].name, 0);
            found.bytes -= found.entries[i].bytes;
        }
    }
    free(found.entries);
    closedir(folder);
}

void
cumo_disk_cache_grew(const char *directory, size_t bytes)
{
    static _Atomic int64_t room; /* None at first, so every process that stores anything looks once. */
    if (atomic_fetch_sub(&room, (int64_t)bytes) > (int64_t)bytes) return;
    int64_t slack = cumo_setting.cache_bytes / SLACK;
    atomic_store(&room, slack);
    shrink(directory, cumo_setting.cache_bytes - slack);
}
