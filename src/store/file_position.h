/* Where a snapshot is in the files of a recording. */
#pragma once

#include <stdint.h>

struct file_position {
    uint32_t segment; /* from 1; 0 stands for no position */
    int64_t offset;
    uint64_t run;
    int64_t time;
};
