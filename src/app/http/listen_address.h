/* The address of --listen, and a socket on it. */
#pragma once

#include <netinet/in.h>

#include "util/error.h"

#define LISTEN_DEFAULT "127.0.0.1:9977"

enum { LISTEN_ADDRESS_SIZE = 96 };

struct listen_address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    };
};

/*
 * Accepts "10.0.0.5:9977", "[::1]:9977" and "localhost:9977". ":9977" means every IPv4 address, and
 * "9977" means the loopback address.
 */
bool listen_address_parse(struct listen_address *address, const char *text, struct error *error);
void listen_address_format(char text[LISTEN_ADDRESS_SIZE], const struct listen_address *address);
bool listen_address_is_loopback(const struct listen_address *address);

/* Returns a listening socket, or -1. A port of 0 is replaced by the port that the kernel chose. */
int listen_address_open(struct listen_address *address, struct error *error);
