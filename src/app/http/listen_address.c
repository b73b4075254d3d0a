#include "app/http/listen_address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "util/file.h"
#include "util/text.h"

static bool is_six(const struct address *address)
{
    return address->any.sa_family == AF_INET6;
}

bool address_parse(struct address *address, const char *text, struct error *error)
{
    char host[ADDRESS_TEXT_SIZE];
    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool six = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    uint64_t port = 0;
    text_copy(host, MIN(length + 1 - (six ? 2 : 0), sizeof host), text + six);
    if (!colon || strcmp(host, "localhost") == 0)
        text_copy(host, sizeof host, "127.0.0.1");
    bool sound = text_to_unsigned(colon ? colon + 1 : text, UINT16_MAX, &port);
    *address = (struct address){.six = {0}};
    if (six) {
        address->six = (struct sockaddr_in6){AF_INET6, .sin6_port = htons((uint16_t)port)};
        sound = sound && inet_pton(AF_INET6, host, &address->six.sin6_addr) == 1;
    } else {
        address->four = (struct sockaddr_in){AF_INET, .sin_port = htons((uint16_t)port)};
        sound = sound && (!*host || inet_pton(AF_INET, host, &address->four.sin_addr) == 1);
    }
    return sound || error_usage(error, "'%s' is not ADDRESS:PORT, such as %s, [::1]:9977 or :9977",
                                text, LISTEN_DEFAULT);
}

void address_format(char text[ADDRESS_TEXT_SIZE], const struct address *address)
{
    char host[INET6_ADDRSTRLEN] = "";
    if (is_six(address))
        text_format(text, ADDRESS_TEXT_SIZE, "[%s]:%u",
                    inet_ntop(AF_INET6, &address->six.sin6_addr, host, sizeof host),
                    ntohs(address->six.sin6_port));
    else
        text_format(text, ADDRESS_TEXT_SIZE, "%s:%u",
                    inet_ntop(AF_INET, &address->four.sin_addr, host, sizeof host),
                    ntohs(address->four.sin_port));
}

bool address_is_loopback(const struct address *address)
{
    return is_six(address) ? IN6_IS_ADDR_LOOPBACK(&address->six.sin6_addr)
                           : ntohl(address->four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

int listener_open(struct address *address, struct error *error)
{
    socklen_t size = is_six(address) ? sizeof address->six : sizeof address->four;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &address->any, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &address->any, &size) == 0)
        return fd;
    char text[ADDRESS_TEXT_SIZE];
    int cause = errno;
    address_format(text, address);
    errno = cause;
    error_system(error, "cannot listen on %s", text);
    text_append(error->message, sizeof error->message, ". Fix: another --listen");
    file_close(&fd);
    return -1;
}
