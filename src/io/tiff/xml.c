#include "io/tiff/xml.h"

#include "base/checked.h"

#include <string.h>

#define SPACE " \t\r\n"

/* The next '<' that begins a tag, or null. */
static const char *find_tag(const char *text)
{
    static const char *const asides[][2] = {
        {"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}, {"<!", ">"}};
    while (text && (text = strchr(text, '<'))) {
        size_t i = 0;
        while (i < PXL_COUNT(asides) && strncmp(text, asides[i][0], strlen(asides[i][0])) != 0)
            i++;
        if (i == PXL_COUNT(asides))
            break;
        text = strstr(text + strlen(asides[i][0]), asides[i][1]);
    }
    return text;
}

/* The '>' that is not in quotes, or null. */
static const char *find_end(const char *text)
{
    while ((text = strpbrk(text, "\"'>")) && *text != '>') {
        text = strchr(text + 1, *text);
        if (!text)
            break;
        text++;
    }
    return text;
}

bool pxl_xml_next(pxl_xml_tag *tag)
{
    const char *start = find_tag(tag->after);
    const char *end = start ? find_end(start) : NULL;
    if (!end)
        return false;
    tag->opens = start[1] != '/';
    tag->closes = !tag->opens || end[-1] == '/';
    start += tag->opens ? 1 : 2;
    const char *name_end = start + strcspn(start, SPACE "/>");
    const char *colon = memchr(start, ':', (size_t)(name_end - start));
    start = colon ? colon + 1 : start;
    tag->name = (pxl_span){start, (size_t)(name_end - start)};
    tag->attributes = (pxl_span){name_end, (size_t)(end - name_end)};
    tag->after = end + 1;
    return true;
}

pxl_span pxl_xml_attribute(const pxl_xml_tag *tag, const char *name)
{
    const char *next = tag->attributes.start;
    const char *end = next + tag->attributes.length;
    for (const char *equals; (equals = memchr(next, '=', (size_t)(end - next)));) {
        const char *quote = equals + 1 + strspn(equals + 1, SPACE);
        const bool is_quoted = *quote == '"' || *quote == '\'';
        const char *close = is_quoted ? memchr(quote + 1, *quote, (size_t)(end - quote - 1)) : NULL;
        if (!close)
            break;
        if (pxl_span_is(pxl_span_trim((pxl_span){next, (size_t)(equals - next)}), name))
            return (pxl_span){quote + 1, (size_t)(close - quote - 1)};
        next = close + 1;
    }
    return (pxl_span){0};
}

pxl_span pxl_xml_text(const pxl_xml_tag *tag)
{
    return pxl_span_trim((pxl_span){tag->after, tag->closes ? 0 : strcspn(tag->after, "<")});
}
