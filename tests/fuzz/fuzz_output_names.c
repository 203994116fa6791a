/* Output names are parsed and expanded; no file is made. */
#include "fuzz.h"

#include <string.h>

void make_seeds(void)
{
    add_seed(LITERAL("out/{dir}/{name}_%04d%%.JPG"));
    add_seed(LITERAL("y4m:{{{stream}}}-{channel}-{frame}@{time}%d"));
    add_seed(LITERAL("csv:-"));
    add_seed(LITERAL("null:"));
}

static pxl_status check_path(void *user, const char *path)
{
    (void)user;
    CHECK(*path && strlen(path) < 4096);
    return PXL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char input[260] = "in/";
    memset(input + strlen(input), 'n', 250);
    char *name = as_text(data, size);
    pxl_sink *sink;
    if (pxl_sink_open(name, NULL, &sink) == PXL_OK)
        pxl_sink_list_files(sink, input, NULL, check_path, NULL);
    pxl_sink_close(&sink);
    free(name);
    return 0;
}
