/* A message to the user about something that a run lacks, with the way to fix it. */
#pragma once

enum { NOTICE_SIZE = 256 };

/* Code that must tell notices apart goes by this, never by their words. */
enum notice_code {
    NOTICE_OTHER,
    NOTICE_MISSING_EVENTS, /* it only says which events cannot be counted */
};

struct notice {
    enum notice_code code;
    char text[NOTICE_SIZE]; /* a sentence, with its full stop */
    char fix[NOTICE_SIZE];  /* "Fix: COMMAND", or empty */
    char risk[NOTICE_SIZE]; /* "(risk: ...)" of that fix, or empty */
};

/* Joins the parts into the one line that messages and recordings have. */
void notice_format(char line[NOTICE_SIZE], const struct notice *notice);

/* Splits such a line again. */
struct notice notice_parse(enum notice_code code, const char *line);
