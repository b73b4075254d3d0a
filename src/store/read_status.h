/* The outcome of a read, in every layer of a recording's reader. */
#pragma once

enum read_status {
    READ_DONE,    /* what was asked for has been read */
    READ_WAITING, /* nothing has been read yet, but more input is expected */
    READ_END,     /* there is nothing more to read */
    READ_FAILED,  /* the error has been set */
};
