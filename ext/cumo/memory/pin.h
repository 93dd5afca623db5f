/* Storage whose address another library knows, because Cumo exported or imported it. It may change there at any time,
 * so it stays at its place, and is never swapped, logged or cached. Work elsewhere gets a copy that ends with the call.
 */
#ifndef CUMO_PIN_H
#define CUMO_PIN_H
#include "base/layout.h"
#include "base/threads/inbox.h"
#include "memory/storage.h"

/* The owner of imported memory. */
typedef struct cumo_lender {
    cumo_letter letter;
    int place; /* Where queued work may still use the memory. */
    void (*release)(struct cumo_lender *lender);
} cumo_lender;

/* The lenders whose memory no array needs any more. The binding releases them between calls: that runs their code. */
extern cumo_inbox cumo_idle_lenders;

typedef struct cumo_pin {
    cumo_object object;
    int place;
    char *address;
    int64_t holders; /* The exports, and one more if the memory is imported. */
    bool is_imported;
    cumo_lender *lender; /* Set by the last step of an import. */
    cumo_block block;    /* Imported memory, in the form that storage knows. */
    struct cumo_stand_in *stand_in;
} cumo_pin;

/* Moves computed storage to `place`, and keeps it there until as many unpins. If pinned, it is there already. */
bool cumo_pin_storage(cumo_call *call, cumo_storage *storage, int place);
void cumo_unpin_storage(cumo_storage *storage);

/* Storage over another library's memory, which starts at a multiple of 16 bytes. */
cumo_storage *cumo_pin_import(cumo_call *call, cumo_dtype dtype, int64_t count, int place, char *address);

/* For storage that is being destroyed. */
void cumo_pin_clear(cumo_storage *storage);

/* The address of pinned storage at `place`. Away from its own, only what `part` reaches is there, or all for NULL. */
char *cumo_pin_read(cumo_call *call, cumo_storage *storage, const cumo_layout *part, int place);

/* The same for a job that writes. Away from the pin's place, the second sends the written part home. */
char *cumo_pin_start_writing(cumo_call *call, cumo_storage *storage, int place);
void cumo_pin_finish_writing(cumo_storage *storage, const cumo_layout *part, int place);

/* Whether parts of two pinned storages may be the same memory, as when it was imported twice. Either may be NULL. */
bool cumo_pins_overlap(const cumo_storage *a, const cumo_layout *a_part, const cumo_storage *b,
                       const cumo_layout *b_part);

#endif
