#include "sampler/snapshot_queue.h"

#include <sys/eventfd.h>
#include <unistd.h>

bool mailbox_init(struct mailbox *mailbox, struct error *error)
{
    *mailbox = (struct mailbox){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    return mailbox->fd >= 0 || error_system(error, "cannot create an eventfd");
}

void mailbox_destroy(struct mailbox *mailbox)
{
    for (struct sample *sample; (sample = mailbox_take(mailbox));)
        sample_release(sample);
    if (mailbox->fd >= 0)
        close(mailbox->fd);
}

static struct sample **place(struct mailbox *mailbox, size_t index)
{
    return &mailbox->samples[(mailbox->first + index) % COUNT_OF(mailbox->samples)];
}

bool mailbox_post(struct mailbox *mailbox, struct sample *sample, bool last)
{
    size_t bytes = sample_bytes(sample);
    pthread_mutex_lock(&mailbox->lock);
    bool room = last || (mailbox->length < MAILBOX_SAMPLES && mailbox->bytes < MAILBOX_BYTES);
    if (room) {
        losses_add(&sample->lost, &mailbox->dropped);
        mailbox->dropped = (struct losses){0};
        *place(mailbox, mailbox->length++) = sample;
        mailbox->bytes += bytes;
        eventfd_write(mailbox->fd, 1);
    } else {
        losses_add(&mailbox->dropped, &sample->lost);
        mailbox->dropped.samples++;
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (!room)
        sample_release(sample);
    return room;
}

void mailbox_close(struct mailbox *mailbox, const struct error *error)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    mailbox->error = *error;
    eventfd_write(mailbox->fd, 1);
    pthread_mutex_unlock(&mailbox->lock);
}

struct sample *mailbox_take(struct mailbox *mailbox)
{
    struct sample *sample = NULL;
    eventfd_t posted;
    pthread_mutex_lock(&mailbox->lock);
    if (mailbox->length > 0) {
        sample = *place(mailbox, 0);
        mailbox->first++;
        mailbox->length--;
        mailbox->bytes -= sample_bytes(sample);
    }
    if (mailbox->length == 0 && !mailbox->closed)
        eventfd_read(mailbox->fd, &posted);
    pthread_mutex_unlock(&mailbox->lock);
    return sample;
}

bool mailbox_is_done(struct mailbox *mailbox, struct error *error)
{
    pthread_mutex_lock(&mailbox->lock);
    bool done = mailbox->closed && mailbox->length == 0;
    if (done)
        *error = mailbox->error;
    pthread_mutex_unlock(&mailbox->lock);
    return done;
}
