#include "base/headroom.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after the label that begins a line of the file, or else `fallback`. */
static double
number_in(const char *path, const char *label, double fallback)
{
    char line[128];
    size_t length = strlen(label);
    FILE *file = fopen(path, "re");
    if (!file) return fallback;
    double number = fallback;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, label, length) != 0) continue;
        char *end;
        double found = strtod(line + length, &end);
        if (end != line + length) number = found;
        break;
    }
    fclose(file);
    return number;
}

/* Control groups come in two versions. Cached files do not count as used, because the kernel can drop them. */
double
cumo_host_headroom(void)
{
    double machine = number_in("/proc/meminfo", "MemAvailable:", 0) * 1024;
    double group =
        number_in("/sys/fs/cgroup/memory.max", "", INFINITY) - number_in("/sys/fs/cgroup/memory.stat", "anon ", 0);
    double old_group = number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", INFINITY) -
                       number_in("/sys/fs/cgroup/memory/memory.stat", "total_rss ", 0);
    return fmax(0, fmin(machine, fmin(group, old_group)));
}
