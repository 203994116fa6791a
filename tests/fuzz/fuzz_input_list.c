#include "fuzz.h"

#include "input_list.h"

#include <string.h>

void make_seeds(void)
{
    add_seed(LITERAL("\xEF\xBB\xBF\"a b.png\"\r\n\r\n c.png \r"));
    add_seed(LITERAL("\xFF\xFEx\0\r\0\n\0\xE9\0\x34\xD8\x1E\xDD"));
    add_seed(LITERAL("\xFE\xFF\0x\0\n\x20\xAC"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arguments parsed = {0};
    read_input_list(as_file(data, size), NULL, &parsed.inputs);
    for (size_t i = 0; i < parsed.inputs.count; i++)
        CHECK(*parsed.inputs.items[i].name && !strpbrk(parsed.inputs.items[i].name, "\r\n"));
    clear_arguments(&parsed);
    return 0;
}
