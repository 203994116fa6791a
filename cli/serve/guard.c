#include "guard.h"

#include "base/text.h"
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
/* What can stand in an address and in a header as it is. */
#define TOKEN_LETTERS NAME_LETTERS "~+/="
#define BEARER "Bearer "

static pxl_status keep_token(guard *self, const char *text, size_t length, const char *origin)
{
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    if (length == 0 || length > LONGEST_TOKEN || strspn(text, TOKEN_LETTERS) < length)
        return WRONG_CALL("%s must hold a token of 1 to %d letters, digits and -._~+/=; 'openssl "
                          "rand -hex 16' makes a good one",
                          origin, LONGEST_TOKEN);
    memcpy(self->token, text, length);
    return PXL_OK;
}

static pxl_status read_token(guard *self, const char *path)
{
    char text[4 * LONGEST_TOKEN] = "";
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(text, 1, sizeof text - 1, file) : 0;
    const int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        return FAIL(PXL_ERROR_IO, "cannot read the token in %s: %s", path, strerror(error));
    return keep_token(self, text, length, path);
}

pxl_status set_up_guard(const serve_settings *given, const socket_address *address, guard *self)
{
    *self = (guard){.allowed_hosts = given->allowed_hosts ? given->allowed_hosts : ""};
    if (self->allowed_hosts[strspn(self->allowed_hosts, NAME_LETTERS ",")])
        return WRONG_CALL("--allow-hosts '%s': expected names without ports, such as "
                          "cameras.example.org,lab",
                          self->allowed_hosts);
    if (!is_loopback(address))
        (void)gethostname(self->own_name, sizeof self->own_name - 1);

    const char *inherited = getenv("PIXLANE_TOKEN");
    if (given->token_file && given->no_token)
        return WRONG_CALL("--token-file and --no-token contradict each other; give one");
    if (given->token_file)
        return read_token(self, given->token_file);
    if (given->no_token)
        return PXL_OK;
    if (inherited && *inherited)
        return keep_token(self, inherited, strlen(inherited), "PIXLANE_TOKEN");
    if (is_loopback(address))
        return PXL_OK;
    return WRONG_CALL("other machines could watch on %s, so it needs a token: give --token-file "
                      "FILE or set PIXLANE_TOKEN, or go without by --no-token",
                      given->bind);
}

static bool is_listed(const char *name, const char *list)
{
    while (*list) {
        const size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncasecmp(name, list, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

bool host_is_allowed(const guard *self, const char *header)
{
    char name[256];
    if (!header)
        return false;
    const char *bracket = header[0] == '[' ? strchr(header, ']') : NULL;
    const size_t length = bracket ? (size_t)(bracket + 1 - header) : strcspn(header, ":");
    const char *port = header + length;
    if (length == 0 || length >= sizeof name ||
        (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")])))
        return false;
    snprintf(name, sizeof name, "%.*s", (int)length, header);

    char ours[600] = "localhost";
    if (*self->own_name)
        pxl_append(ours, sizeof ours, ",%s,%s.local", self->own_name, self->own_name);
    socket_address address;
    return is_listed(name, ours) || is_listed(name, self->allowed_hosts) ||
           parse_address(name, 0, &address) == PXL_OK;
}

/* It takes as long wherever they differ. */
static bool matches(const guard *self, const char *offered)
{
    char padded[sizeof self->token] = "";
    if (!offered || strlen(offered) >= sizeof padded)
        return false;
    /* A plus sign in an address arrives as a space. */
    for (size_t i = 0; offered[i]; i++)
        padded[i] = offered[i] == ' ' ? '+' : offered[i];
    volatile unsigned differences = 0;
    for (size_t i = 0; i < sizeof padded; i++)
        differences |= (unsigned char)(padded[i] ^ self->token[i]);
    return differences == 0;
}

bool token_is_right(const guard *self, const char *authorization, const char *parameter)
{
    const bool has_bearer =
        authorization && strncasecmp(authorization, BEARER, strlen(BEARER)) == 0;
    return !*self->token || matches(self, parameter) ||
           (has_bearer && matches(self, authorization + strlen(BEARER)));
}
