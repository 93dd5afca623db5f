#include "core/stats.h"

cumo_counters cumo_stats;
