/* The address that is listened on, and its socket. */
#ifndef CLI_SERVE_LISTENER_H
#define CLI_SERVE_LISTENER_H

#include <pixlane/status.h>

#include <netinet/in.h>

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} socket_address;

#define ADDRESS_TEXT_SIZE 64

/* `text` is that of --bind, or null. No name but "localhost" is taken, so nothing is looked up. */
pxl_status parse_address(const char *text, uint32_t port, socket_address *address);
bool is_loopback(const socket_address *address);

/* "127.0.0.1:8080" or "[::1]:8080" */
void spell_address(const socket_address *address, char text[ADDRESS_TEXT_SIZE]);

/* Port 0 is replaced by the one that the system chose. */
pxl_status start_listening(socket_address *address, int *listener);

#endif
