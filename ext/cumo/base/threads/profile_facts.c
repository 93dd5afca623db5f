#include "base/threads/profile_facts.h"

#include <stdlib.h>

int cumo_open_explanations;

static cumo_fact_list list;
static cumo_launch_number last_launch;

void
cumo_facts_open(void)
{
    cumo_open_explanations++;
}

void
cumo_facts_close(void)
{
    if (--cumo_open_explanations > 0) return;
    free(list.facts);
    list = (cumo_fact_list){0};
}

const cumo_fact_list *
cumo_facts(void)
{
    return &list;
}

static bool
make_room(void)
{
    if (list.count < list.capacity) return true;
    size_t capacity = 2 * list.capacity + 256;
    cumo_fact *grown = realloc(list.facts, capacity * sizeof *grown);
    if (!grown) return false;
    list.facts = grown;
    list.capacity = capacity;
    return true;
}

void
cumo_flow_launch(cumo_flow *flow)
{
    bool is_kept = list.dropped == 0 && list.launches < CUMO_MOST_EXPLAINED && make_room();
    flow->launched = is_kept ? ++last_launch : 0;
    ++*(is_kept ? &list.launches : &list.dropped);
}

void
cumo_flow_add(cumo_flow *flow, cumo_fact fact)
{
    fact.launch = flow->launched;
    if (fact.launch && make_room()) list.facts[list.count++] = fact;
}

void
cumo_flow_read(cumo_flow *flow, cumo_launch_number writer)
{
    flow->launched = 0;
    if (writer && flow->source_count < CUMO_MOST_SOURCES) flow->sources[flow->source_count++] = writer;
}

void
cumo_flow_take_sources(cumo_flow *flow, int first)
{
    while (flow->source_count > first)
        cumo_flow_add(flow, (cumo_fact){CUMO_FACT_SOURCE, .number = flow->sources[--flow->source_count]});
}

void
cumo_flow_store(cumo_flow *flow, cumo_launch_number *writer, cumo_fact store)
{
    if (!flow->launched || *writer == flow->launched) return;
    *writer = flow->launched;
    cumo_flow_add(flow, store);
}
