/* Where any thread, a finalizer included, leaves something for the engine without taking its lock. */
#ifndef CUMO_INBOX_H
#define CUMO_INBOX_H
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct cumo_letter {
    struct cumo_letter *next;
} cumo_letter;

typedef _Atomic(cumo_letter *) cumo_inbox;

static inline void
cumo_inbox_post(cumo_inbox *inbox, cumo_letter *letter)
{
    letter->next = atomic_load(inbox);
    while (!atomic_compare_exchange_weak(inbox, &letter->next, letter)) continue;
}

static inline bool
cumo_inbox_is_empty(cumo_inbox *inbox)
{
    return !atomic_load_explicit(inbox, memory_order_relaxed);
}

/* The newest letter, or NULL. Needs the engine lock, so that no other thread takes it meanwhile. */
static inline cumo_letter *
cumo_inbox_take(cumo_inbox *inbox)
{
    cumo_letter *letter = atomic_load(inbox);
    while (letter && !atomic_compare_exchange_weak(inbox, &letter, letter->next)) continue;
    return letter;
}

#endif
