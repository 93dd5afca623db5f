#include "base/stats.h"

cumo_counters cumo_stats;
