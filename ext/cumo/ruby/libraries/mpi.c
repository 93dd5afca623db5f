/* Starting and stopping MPI, and its messages. Cumo::Distributed lets one thread at a time call these. */
#include "ruby/libraries/mpi.h"

#include <ruby/thread.h>

#include "backend/mpi_messages.h"

static VALUE
open_mpi(VALUE self, VALUE path)
{
    cumo_error error = {0};
    if (!cumo_mpi_open(StringValueCStr(path), &error)) cumo_rb_raise(&error);
    return Qnil;
}

static VALUE
begin_start(VALUE self)
{
    cumo_error error = {0};
    if (!cumo_mpi_begin_start(&error)) cumo_rb_raise(&error);
    return Qnil;
}

static VALUE
begin_stop(VALUE self)
{
    cumo_mpi_begin_stop();
    return Qnil;
}

static void *
await_change(void *error)
{
    bool has_ended = false;
    return cumo_mpi_await_change(&has_ended, error) && has_ended ? error : NULL;
}

static VALUE
has_changed(VALUE self)
{
    cumo_error error = {0};
    bool has_ended = rb_thread_call_without_gvl(await_change, &error, NULL, NULL) != NULL;
    if (error.kind != CUMO_OK) cumo_rb_raise(&error);
    return has_ended ? Qtrue : Qfalse;
}

static VALUE
position(VALUE self)
{
    return rb_assoc_new(INT2NUM(cumo_mpi.rank), INT2NUM(cumo_mpi.size));
}

static VALUE
post(VALUE self, VALUE peer, VALUE text)
{
    cumo_error error = {0};
    int rank = NUM2INT(peer);
    StringValue(text);
    if (!cumo_message_post(rank, RSTRING_PTR(text), RSTRING_LENINT(text), &error)) cumo_rb_raise(&error);
    return Qnil;
}

static VALUE
have_left(VALUE self)
{
    return cumo_messages_have_left() ? Qtrue : Qfalse;
}

static void *
listen_patiently(void *error)
{
    (void)cumo_messages_listen(CUMO_MPI_PATIENCE_SECONDS, error);
    return NULL;
}

/* [sender, text], or nil. The first look keeps the GVL, which a busy thread would be slow to give back. */
static VALUE
next_message(VALUE self, VALUE may_wait)
{
    cumo_error error = {0};
    if (!cumo_messages_listen(0, &error) && RTEST(may_wait))
        rb_thread_call_without_gvl(listen_patiently, &error, NULL, NULL);
    if (error.kind != CUMO_OK) cumo_rb_raise(&error);
    const cumo_message *message = cumo_message_arrived();
    if (!message) return Qnil;
    VALUE pair = rb_assoc_new(INT2NUM(message->peer), rb_utf8_str_new(message->text, message->length));
    cumo_message_discard();
    return pair;
}

void
cumo_rb_init_mpi(VALUE routines)
{
    rb_define_singleton_method(routines, "open_mpi", open_mpi, 1);
    rb_define_singleton_method(routines, "begin_start", begin_start, 0);
    rb_define_singleton_method(routines, "begin_stop", begin_stop, 0);
    rb_define_singleton_method(routines, "changed?", has_changed, 0);
    rb_define_singleton_method(routines, "position", position, 0);
    rb_define_singleton_method(routines, "post", post, 2);
    rb_define_singleton_method(routines, "all_sent?", have_left, 0);
    rb_define_singleton_method(routines, "next_message", next_message, 1);
}
