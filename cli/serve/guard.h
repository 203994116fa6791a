/* Who may watch: the token, and the names that a request may call this server by. */
#ifndef CLI_SERVE_GUARD_H
#define CLI_SERVE_GUARD_H

#include "listener.h"
#include "options.h"

#define LONGEST_TOKEN 256

typedef struct guard {
    char token[LONGEST_TOKEN + 1]; /* empty if none is needed */
    char own_name[256];            /* empty on a loopback address */
    const char *allowed_hosts;
} guard;

/* Refuses to leave an address that others can reach open by accident. */
pxl_status set_up_guard(const serve_settings *given, const socket_address *address, guard *self);

/* Any web page can point a name of its own at 127.0.0.1 and then read from it, so only names that
 * are known to be ours pass, and IP addresses. `header` may be null. */
bool host_is_allowed(const guard *self, const char *header);

/* Takes the Authorization header and the address's `token`, either of which may be null. */
bool token_is_right(const guard *self, const char *authorization, const char *parameter);

#endif
