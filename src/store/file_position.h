/* The place of a frame in the segments of a recording. */
#pragma once

#include <stdint.h>

struct file_position {
    uint32_t segment; /* from 1; 0 stands for no position */
    int64_t offset;
    uint64_t run; /* the id of the frame's run */
    int64_t time;
};
