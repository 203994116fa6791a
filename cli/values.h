/* Parsers for the values of options. They accept the whole text or nothing, in any locale. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "options.h"

/* Each sets one field, of the type noted. */
pxl_status parse_flag(const option *self, const char *text, void *field);        /* bool */
pxl_status parse_text(const option *self, const char *text, void *field);        /* const char * */
pxl_status parse_count(const option *self, const char *text, void *field);       /* uint64_t */
pxl_status parse_small_count(const option *self, const char *text, void *field); /* 32 bits */
pxl_status parse_byte_count(const option *self, const char *text, void *field);  /* uint64_t */
pxl_status parse_choice(const option *self, const char *text, void *field);      /* an enum */
pxl_status parse_color(const option *self, const char *text, void *field);       /* uint32_t */
pxl_status parse_rate(const option *self, const char *text, void *field);        /* double */
/* A double, which may be zero only if the option's `lowest` is. */
pxl_status parse_time(const option *self, const char *text, void *field);

/* Each sets several fields, and is given the whole `settings`. */
pxl_status parse_size(const option *self, const char *text, void *field);
pxl_status parse_stack_size(const option *self, const char *text, void *field);
pxl_status parse_format(const option *self, const char *text, void *field);
pxl_status parse_channel(const option *self, const char *text, void *field);
pxl_status parse_display_range(const option *self, const char *text, void *field);

#endif
