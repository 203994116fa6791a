#include "listener.h"

#include "report.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

/* Left alone, the kernel would queue megabytes for a slow viewer, who would see them seconds late.
 */
#define MOST_UNSENT_BYTES (128 << 10)
#define QUIET_SECONDS_BEFORE_PROBE 60

pxl_status parse_address(const char *text, uint32_t port, socket_address *address)
{
    if (!text || strcmp(text, "localhost") == 0)
        text = "127.0.0.1";
    *address = (socket_address){.four = {.sin_family = AF_INET, .sin_port = htons(port)}};
    if (inet_pton(AF_INET, text, &address->four.sin_addr) == 1)
        return PXL_OK;
    const size_t length = strlen(text);
    const int brackets = text[0] == '[' && text[length - 1] == ']';
    char bare[ADDRESS_TEXT_SIZE];
    snprintf(bare, sizeof bare, "%.*s", (int)length - 2 * brackets, text + brackets);
    *address = (socket_address){.six = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    if (inet_pton(AF_INET6, bare, &address->six.sin6_addr) == 1)
        return PXL_OK;
    return WRONG_CALL("--bind '%s': expected an IP address without a port, such as 127.0.0.1 or "
                      "::1, or 0.0.0.0 for all of this machine's",
                      text);
}

bool is_loopback(const socket_address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->six.sin6_addr);
}

void spell_address(const socket_address *address, char text[ADDRESS_TEXT_SIZE])
{
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        snprintf(text, ADDRESS_TEXT_SIZE, "%s:%u",
                 inet_ntop(AF_INET, &address->four.sin_addr, host, sizeof host),
                 ntohs(address->four.sin_port));
    else
        snprintf(text, ADDRESS_TEXT_SIZE, "[%s]:%u",
                 inet_ntop(AF_INET6, &address->six.sin6_addr, host, sizeof host),
                 ntohs(address->six.sin6_port));
}

/* Connections inherit these. The server works without any of them. */
static void tune(int listener, int level, int name, int value)
{
    (void)setsockopt(listener, level, name, &value, sizeof value);
}

static pxl_status explain(const socket_address *address, int error)
{
    char text[ADDRESS_TEXT_SIZE];
    spell_address(address, text);
    const char *reason =
        error == EADDRINUSE      ? "the port is in use; give another --port, or 0 for any free one"
        : error == EACCES        ? "that port needs privileges; give a --port from 1024 up"
        : error == EADDRNOTAVAIL ? "this machine has no such address; 'ip address' lists its own"
                                 : strerror(error);
    return FAIL(PXL_ERROR_IO, "cannot listen on %s: %s", text, reason);
}

pxl_status start_listening(socket_address *address, int *listener)
{
    const int made = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (made < 0)
        return explain(address, errno);
    tune(made, SOL_SOCKET, SO_REUSEADDR, 1);
    tune(made, IPPROTO_TCP, TCP_NOTSENT_LOWAT, MOST_UNSENT_BYTES);
    /* Nothing else would notice a viewer who vanishes while the stream is offline. */
    tune(made, SOL_SOCKET, SO_KEEPALIVE, 1);
    tune(made, IPPROTO_TCP, TCP_KEEPIDLE, QUIET_SECONDS_BEFORE_PROBE);
    socklen_t size = address->any.sa_family == AF_INET ? sizeof address->four : sizeof address->six;
    if (bind(made, &address->any, size) != 0 || listen(made, SOMAXCONN) != 0 ||
        getsockname(made, &address->any, &size) != 0) {
        const int error = errno;
        close(made);
        return explain(address, error);
    }
    *listener = made;
    return PXL_OK;
}
