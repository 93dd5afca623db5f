#include "backend/cuda/kernels/disk_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/cuda/kernels/disk_cache_limit.h"
#include "base/settings.h"

#define LARGEST_ENTRY (64 << 20)

/* An entry is the value, then the key, then the checksum of both. */
typedef struct {
    char text[PATH_MAX];
} entry_path;

uint64_t
cumo_checksum(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof word) {
            memcpy(&word, (const char *)bytes + done, sizeof word);
        } else {
            memcpy(&word, (const char *)bytes + done, size - done);
        }
        sum = (sum ^ word) * UINT64_C(0x9E3779B97F4A7C15) + size;
        sum ^= sum >> 29;
    }
    return sum;
}

static bool
is_usable(const char *directory)
{
    return directory[0] && strlen(directory) < PATH_MAX - NAME_MAX;
}

static entry_path
path_for(const char *directory, const char *key, const char *extension)
{
    entry_path path;
    snprintf(path.text, sizeof path.text, "%s/%016llx.%s", directory,
             (unsigned long long)cumo_checksum(0, key, strlen(key)), extension);
    return path;
}

static uint64_t
entry_checksum(const char *key, cumo_blob value)
{
    return cumo_checksum(cumo_checksum(0, value.bytes, value.size), key, strlen(key));
}

/* An entry is code that will run, so only files that nobody but the user can have written count. */
static cumo_blob
read_own_file(const char *path)
{
    cumo_blob contents = {0};
    struct stat facts;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return contents;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_uid == geteuid() &&
        !(facts.st_mode & (S_IWGRP | S_IWOTH)) && facts.st_size > 0 && facts.st_size <= LARGEST_ENTRY) {
        contents.bytes = malloc((size_t)facts.st_size);
        if (contents.bytes && read(file, contents.bytes, (size_t)facts.st_size) == facts.st_size)
            contents.size = (size_t)facts.st_size;
        futimens(file, NULL); /* The entries that have gone unused longest are removed first. */
    }
    close(file);
    return contents;
}

cumo_blob
cumo_disk_cache_load(const char *directory, const char *key)
{
    if (!is_usable(directory)) return (cumo_blob){0};
    cumo_blob entry = read_own_file(path_for(directory, key, "cubin").text);
    size_t key_size = strlen(key);
    uint64_t recorded;
    if (entry.size > key_size + sizeof recorded) {
        cumo_blob value = {entry.bytes, entry.size - key_size - sizeof recorded};
        memcpy(&recorded, entry.bytes + value.size + key_size, sizeof recorded);
        if (memcmp(entry.bytes + value.size, key, key_size) == 0 && recorded == entry_checksum(key, value))
            return value;
    }
    free(entry.bytes);
    return (cumo_blob){0};
}

static void
make_directory(const char *directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", directory);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
}

static void
write_atomically(const char *directory, const char *key, const char *extension, const cumo_blob *parts, int count)
{
    entry_path temporary = path_for(directory, key, "XXXXXX");
    int file = mkostemp(temporary.text, O_CLOEXEC);
    if (file < 0) return;
    bool written = true;
    for (int i = 0; i < count; i++)
        written = written && write(file, parts[i].bytes, parts[i].size) == (ssize_t)parts[i].size;
    if (close(file) != 0 || !written || rename(temporary.text, path_for(directory, key, extension).text) != 0)
        unlink(temporary.text);
}

void
cumo_disk_cache_store(const char *directory, const char *key, cumo_blob value)
{
    if (!is_usable(directory) || cumo_setting.cache_bytes == 0) return;
    uint64_t checksum = entry_checksum(key, value);
    cumo_blob parts[] = {value, {(char *)key, strlen(key)}, {(char *)&checksum, sizeof checksum}};
    make_directory(directory);
    write_atomically(directory, key, "cubin", parts, 3);
    if (cumo_setting.save_source) write_atomically(directory, key, "cu", &parts[1], 1);
    cumo_disk_cache_grew(directory, value.size + 2 * parts[1].size);
}
