/* The address of --listen, and a socket on it. */
#pragma once

#include <netinet/in.h>

#include "util/error.h"

#define LISTEN_DEFAULT "127.0.0.1:9977"

enum { ADDRESS_TEXT_SIZE = 96 };

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    };
};

/* "10.0.0.5:9977", "[::1]:9977", "localhost:9977"; ":9977" for all of IPv4, "9977" for loopback */
bool address_parse(struct address *address, const char *text, struct error *error);
void address_format(char text[ADDRESS_TEXT_SIZE], const struct address *address);
bool address_is_loopback(const struct address *address);

/* Returns the socket, or -1. A port of 0 becomes the one that the kernel chose. */
int listener_open(struct address *address, struct error *error);
