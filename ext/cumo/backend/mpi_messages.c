#include "backend/mpi_messages.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/profile.h"

/* Ranks in step meet within this. After it, a rank leaves its core to those that are late. */
#define EAGER_SECONDS 2e-3
#define NAP_MICROSECONDS 50

static cumo_message *outgoing, *incoming;
static bool has_arrived;

static cumo_message *
new_message(int peer, int length, cumo_error *error)
{
    cumo_message *message = malloc(sizeof *message + (size_t)length);
    if (message) {
        *message = (cumo_message){.peer = peer, .length = length};
    } else {
        cumo_error_set(error, CUMO_ERROR_HOST_MEMORY, "out of host memory for a message of %d bytes", length);
    }
    return message;
}

bool
cumo_message_post(int peer, const char *text, int length, cumo_error *error)
{
    cumo_message *message = new_message(peer, length, error);
    if (!message) return false;
    memcpy(message->text, text, (size_t)length);
    if (!CUMO_MPI(error, Isend, message->text, length, cumo_mpi.types[CUMO_UINT8], peer, CUMO_MPI_MESSAGE_TAG,
                  cumo_mpi.ranks, &message->request)) {
        free(message);
        return false;
    }
    message->next = outgoing;
    outgoing = message;
    return true;
}

bool
cumo_messages_have_left(void)
{
    return !outgoing;
}

static void
retire_outgoing(cumo_error *error)
{
    for (cumo_message **link = &outgoing; *link;) {
        cumo_message *message = *link;
        if (cumo_mpi_is_complete(&message->request, error)) {
            *link = message->next;
            free(message);
        } else {
            link = &message->next;
        }
    }
}

static cumo_message *
start_receiving(cumo_error *error)
{
    cumo_mpi_handle bytes = cumo_mpi.types[CUMO_UINT8];
    cumo_mpi_status status;
    int is_waiting = 0;
    int length = 0;
    if (!CUMO_MPI(error, Iprobe, cumo_mpi.any_source, CUMO_MPI_MESSAGE_TAG, cumo_mpi.ranks, &is_waiting, &status) ||
        !is_waiting || !CUMO_MPI(error, Get_count, &status, bytes, &length)) {
        return NULL;
    }
    cumo_message *message = new_message(status.fields[cumo_mpi.source_field], length, error);
    if (!message || CUMO_MPI(error, Irecv, message->text, length, bytes, message->peer, CUMO_MPI_MESSAGE_TAG,
                             cumo_mpi.ranks, &message->request)) {
        return message;
    }
    free(message);
    return NULL;
}

bool
cumo_messages_listen(double seconds, cumo_error *error)
{
    bool is_sending = outgoing != NULL;
    for (double start = cumo_now();;) {
        retire_outgoing(error);
        if (!incoming) incoming = start_receiving(error);
        if (incoming && !has_arrived) has_arrived = cumo_mpi_is_complete(&incoming->request, error);
        if (has_arrived || (is_sending && !outgoing)) return true;

        double waited = cumo_now() - start;
        if (waited >= seconds || error->kind != CUMO_OK) return false;
        if (waited < EAGER_SECONDS) {
            sched_yield();
        } else {
            usleep(NAP_MICROSECONDS);
        }
    }
}

const cumo_message *
cumo_message_arrived(void)
{
    return has_arrived ? incoming : NULL;
}

void
cumo_message_discard(void)
{
    free(incoming);
    incoming = NULL;
    has_arrived = false;
}
