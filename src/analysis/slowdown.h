/* Whether and when a target slowed down. doc/slowdowns.md has the method and its reasons. */
#pragma once

#include "analysis/target_points.h"
#include "metric/metric.h"

enum { SLOWDOWN_INTERVALS_MIN = 8 };

enum slowdown_kind {
    SLOWDOWN_IPC,  /* the target's IPC fell */
    SLOWDOWN_TIME, /* the target ran for a smaller share of its busy time */
    SLOWDOWN_CPU,  /* the target used less CPU time, which by itself may just mean less work */
};

/* A figure in the good points, and in the bad points of an episode. */
struct change_of_level {
    struct value usual;
    struct value during;
};

static inline double rise_of(struct change_of_level change)
{
    return change.during.number - change.usual.number;
}

/* A runner or a suspect is taken to be new if this holds for its share or its activity. */
static inline bool has_tripled(struct change_of_level change)
{
    return change.during.number >= 3 * change.usual.number;
}

struct slowdown {
    enum slowdown_kind kind;
    bool enough_data; /* the target was busy in enough intervals to tell */
    bool found;
    bool without_onset; /* throttled or stuck, with no change in sight: the usual figures are
                           unknown */

    /* The first and the last point of the latest episode. */
    size_t onset;
    size_t end;

    /* What was judged: the IPC, or the time in which it ran, in percent of its busy time or of a
     * CPU. */
    struct change_of_level judged;

    /*
     * One point for each interval in which the target was busy, oldest first. Once a slowdown is
     * found, only the points around its latest episode are kept.
     */
    size_t length;
    struct point points[SLOWDOWN_INTERVALS_MAX];
};

static inline const struct point_list *slowdown_points_of(enum slowdown_kind kind,
                                                          const struct target_points *points)
{
    return kind == SLOWDOWN_IPC   ? &points->ipc
           : kind == SLOWDOWN_CPU ? &points->cpu
                                  : &points->lost_time;
}

/* `ring` is the one that the points were taken from, or that ring cut short. */
void slowdown_find(struct slowdown *slowdown, enum slowdown_kind kind,
                   const struct target_points *points, const struct ring *ring);

/* A number for each point. */
typedef double point_figure(const struct point *point, const void *context);

/* The mean of a figure over the good points, and over the bad points of the episode. */
struct change_of_level slowdown_means(const struct slowdown *slowdown, point_figure *figure,
                                      const void *context);

/* Not for SLOWDOWN_IPC: a loss and its running in percent of the busy time, and its WAIT%. */
struct change_of_level slowdown_loss(const struct slowdown *slowdown, enum loss loss);
struct change_of_level slowdown_running(const struct slowdown *slowdown);
struct change_of_level slowdown_wait(const struct slowdown *slowdown);

/* The target's CPU%. */
struct change_of_level slowdown_cpu(const struct slowdown *slowdown);

/* The figure that a slowdown of this kind is a fall of. */
double slowdown_figure(enum slowdown_kind kind, const struct point *point);

/* For how many nanoseconds more the target would have run in the episode, at its usual figure. */
double slowdown_lost_time(const struct slowdown *slowdown);

/* Makes the last `count` points the episode, and removes the others. There must be a point. */
void slowdown_keep_last(struct slowdown *slowdown, size_t count);

/* Removes the bad points of all other episodes. Returns false if there are none. */
bool slowdown_isolate(struct slowdown *slowdown);
