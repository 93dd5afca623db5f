#include "backend/backend.h"

#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/profile.h"
#include "backend/tape.h"
#include "base/settings.h"
#include "base/stats.h"
#include "base/threads/fork.h"

#define TEXT_CAPACITY 512
#define NVIDIA_VENDOR 0x10de
#define DISPLAY_CLASS 0x03

static const cumo_backend *chosen;
static cumo_backend simulated;
static char description[2 * TEXT_CAPACITY];
static char warning[2 * TEXT_CAPACITY];
static _Atomic(const char *) unsaid_warning;

static unsigned long
read_hex(const char *directory, const char *name)
{
    char text[TEXT_CAPACITY];
    snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file) return 0;
    unsigned long value = fgets(text, sizeof text, file) ? strtoul(text, NULL, 16) : 0;
    fclose(file);
    return value;
}

/* Asks the kernel, not the driver, which may be the very thing that is missing. */
static bool
has_nvidia_card(void)
{
    bool found = access("/dev/nvidiactl", F_OK) == 0;
    glob_t devices;
    if (found || glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &devices) != 0) return found;
    for (size_t i = 0; i < devices.gl_pathc && !found; i++) {
        found = read_hex(devices.gl_pathv[i], "vendor") == NVIDIA_VENDOR &&
                read_hex(devices.gl_pathv[i], "class") >> 16 == DISPLAY_CLASS;
    }
    globfree(&devices);
    return found;
}

static bool
user_hid_all_cards(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && (strcmp(visible, "") == 0 || strcmp(visible, "-1") == 0);
}

static const cumo_backend *
choose_cpu(const char *reason)
{
    char hardware[TEXT_CAPACITY / 4];
    cumo_cpu_describe(hardware, sizeof hardware);
    snprintf(description, sizeof description, "%s, because %s", hardware, reason);
    if (cumo_setting.simulated_devices == 0) return &cumo_cpu_backend;
    simulated = cumo_cpu_backend;
    simulated.shared_allocator = simulated.allocator;
    simulated.device_count = cumo_setting.simulated_devices;
    return &simulated;
}

static CUMO_RARE const cumo_backend *
choose(cumo_call *call)
{
    if (cumo_setting.backend == CUMO_CHOOSE_CPU) return choose_cpu("CUMO_BACKEND is cpu");

    char text[TEXT_CAPACITY];
    const cumo_backend *cuda = cumo_cuda_open(text, sizeof text);
    if (cuda) {
        cumo_fork_loses_devices();
        snprintf(description, sizeof description, "%s", text);
        return cuda;
    }
    if (cumo_setting.backend == CUMO_CHOOSE_CUDA) {
        return cumo_fail_null(call, CUMO_ERROR_CUDA, "CUMO_BACKEND is cuda, but %s", text);
    }
    if (user_hid_all_cards()) return choose_cpu("CUDA_VISIBLE_DEVICES hides every GPU");
    if (!has_nvidia_card()) return choose_cpu("this machine has no NVIDIA GPU");

    snprintf(warning, sizeof warning,
             "Cumo found an NVIDIA GPU but is using the CPU, because %s. Set CUMO_BACKEND=cpu to silence this.", text);
    atomic_store(&unsaid_warning, warning);
    return choose_cpu(text);
}

const cumo_backend *
cumo_backend_open(cumo_call *call)
{
    if (!chosen) chosen = choose(call);
    return chosen;
}

const cumo_backend *
cumo_plain_backend_at(int place)
{
    return place == CUMO_HOST ? &cumo_cpu_backend : place == CUMO_TRACED ? cumo_tape_backend(chosen) : chosen;
}

const cumo_backend *
cumo_backend_at(int place)
{
    return cumo_is_profiling() && place != CUMO_TRACED ? &cumo_profiled_backend : cumo_plain_backend_at(place);
}

void
cumo_count_launch(int place)
{
    if (place == CUMO_TRACED) return;
    cumo_stats.launches++;
    if (place != CUMO_HOST) cumo_stats.device_launches++;
}

const cumo_backend *
cumo_backend_for_launch(int place)
{
    cumo_count_launch(place);
    return cumo_backend_at(place);
}

bool
cumo_is_done_at_once(int place)
{
    return !cumo_plain_backend_at(place)->clock;
}

const char *
cumo_backend_description(void)
{
    return description;
}

const char *
cumo_backend_take_warning(void)
{
    return atomic_load_explicit(&unsaid_warning, memory_order_relaxed) ? atomic_exchange(&unsaid_warning, NULL) : NULL;
}

bool
cumo_place_for(cumo_call *call, int64_t count, int *place)
{
    /* Small work does not start CUDA, so a process that has done nothing else can still fork. */
    bool stays = cumo_is_small(count);
    if ((!stays || cumo_setting.backend == CUMO_CHOOSE_CUDA) && !cumo_backend_open(call)) return false;
    *place = stays ? CUMO_HOST : call->tape ? CUMO_TRACED : chosen->device_count == 0 ? CUMO_HOST : call->device;
    return true;
}
