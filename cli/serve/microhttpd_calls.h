/* libmicrohttpd's functions, once load_http() has succeeded. It is not linked, because it brings
 * GnuTLS and eight more libraries, which every other command would wait for. */
#ifndef CLI_SERVE_MICROHTTPD_CALLS_H
#define CLI_SERVE_MICROHTTPD_CALLS_H

#include <microhttpd.h>

#define MICROHTTPD_CALLS(X)                               \
    X(start_daemon)                                       \
    X(stop_daemon)                                        \
    X(lookup_connection_value)                            \
    X(get_connection_info)                                \
    X(create_response_from_buffer)                        \
    X(create_response_from_buffer_with_free_callback_cls) \
    X(create_response_from_callback)                      \
    X(set_response_options)                               \
    X(add_response_header)                                \
    X(queue_response)                                     \
    X(destroy_response)

#define DECLARE_CALL(name) __typeof__(MHD_##name) *(name);
typedef struct microhttpd_calls {
    MICROHTTPD_CALLS(DECLARE_CALL)
} microhttpd_calls;

extern microhttpd_calls mhd;

#endif
