/* Short messages between ranks. Those from one rank to another arrive in order. The rules of backend/mpi.h apply. */
#ifndef CUMO_MPI_MESSAGES_H
#define CUMO_MPI_MESSAGES_H
#include "backend/mpi.h"

typedef struct cumo_message {
    struct cumo_message *next;
    cumo_mpi_handle request;
    int peer, length;
    char text[];
} cumo_message;

/* Sends a copy of the text. It may leave only while this rank listens. */
bool cumo_message_post(int peer, const char *text, int length, cumo_error *error);

bool cumo_messages_have_left(void);

/* Waits, for at most so long, until a message has arrived or the last that was posted leaves. True if either did. */
bool cumo_messages_listen(double seconds, cumo_error *error);

/* The message that has arrived, or NULL. It stays until it is discarded. */
const cumo_message *cumo_message_arrived(void);
void cumo_message_discard(void);

#endif
