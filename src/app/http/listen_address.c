#include "app/http/listen_address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "util/file.h"
#include "util/text.h"

static bool is_ipv6(const struct listen_address *address)
{
    return address->any.sa_family == AF_INET6;
}

bool listen_address_parse(struct listen_address *address, const char *text, struct error *error)
{
    char host[LISTEN_ADDRESS_SIZE];
    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool ipv6 = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    uint64_t port = 0;
    text_copy(host, MIN(length + 1 - (ipv6 ? 2 : 0), sizeof host), text + ipv6);
    if (!colon || strcmp(host, "localhost") == 0)
        text_copy(host, sizeof host, "127.0.0.1");
    bool valid = text_to_unsigned(colon ? colon + 1 : text, UINT16_MAX, &port);
    *address = (struct listen_address){.ipv6 = {0}};
    if (ipv6) {
        address->ipv6 = (struct sockaddr_in6){AF_INET6, .sin6_port = htons((uint16_t)port)};
        valid = valid && inet_pton(AF_INET6, host, &address->ipv6.sin6_addr) == 1;
    } else {
        address->ipv4 = (struct sockaddr_in){AF_INET, .sin_port = htons((uint16_t)port)};
        valid = valid && (!*host || inet_pton(AF_INET, host, &address->ipv4.sin_addr) == 1);
    }
    return valid || error_usage(error, "'%s' is not ADDRESS:PORT, such as %s, [::1]:9977 or :9977",
                                text, LISTEN_DEFAULT);
}

void listen_address_format(char text[LISTEN_ADDRESS_SIZE], const struct listen_address *address)
{
    char host[INET6_ADDRSTRLEN] = "";
    if (is_ipv6(address))
        text_format(text, LISTEN_ADDRESS_SIZE, "[%s]:%u",
                    inet_ntop(AF_INET6, &address->ipv6.sin6_addr, host, sizeof host),
                    ntohs(address->ipv6.sin6_port));
    else
        text_format(text, LISTEN_ADDRESS_SIZE, "%s:%u",
                    inet_ntop(AF_INET, &address->ipv4.sin_addr, host, sizeof host),
                    ntohs(address->ipv4.sin_port));
}

bool listen_address_is_loopback(const struct listen_address *address)
{
    return is_ipv6(address) ? IN6_IS_ADDR_LOOPBACK(&address->ipv6.sin6_addr)
                            : ntohl(address->ipv4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

int listen_address_open(struct listen_address *address, struct error *error)
{
    socklen_t size = is_ipv6(address) ? sizeof address->ipv6 : sizeof address->ipv4;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &address->any, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &address->any, &size) == 0)
        return fd;
    char text[LISTEN_ADDRESS_SIZE];
    int cause = errno;
    listen_address_format(text, address);
    errno = cause;
    error_system(error, "cannot listen on %s", text);
    text_append(error->message, sizeof error->message, ". Fix: another --listen");
    file_close(&fd);
    return -1;
}
