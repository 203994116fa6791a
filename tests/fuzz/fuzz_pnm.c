#include "fuzz.h"

void make_seeds(void)
{
    add_seed(LITERAL("P1 3 2 101\n0 1 0 P4 9 1\n\xA0\x80"));
    add_seed(LITERAL("P2 # note\n2 1 999 7 200\nP3 1 1 15 1 2 3\n"));
    add_seed(LITERAL("P5\r\n2 1\r\n255\r\nxyP5\r1 1\r255\r\nP5 1 1 99 a"));
    add_written_seed("ppm", PXL_FORMAT_RGB16);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_input(data, size);
    return 0;
}
