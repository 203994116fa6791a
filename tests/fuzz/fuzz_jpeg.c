#include "fuzz.h"

void make_seeds(void)
{
    add_written_seed("jpg", PXL_FORMAT_GRAY8);
    add_written_seed("jpg", PXL_FORMAT_RGB8);
    /* One grey block, behind each kind of segment that is kept. */
    add_seed(LITERAL("\xFF\xD8"
                     "\xFF\xE1\0\x22"
                     "Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"
                     "\xFF\xE2\0\x12ICC_PROFILE\0\1\1xy"
                     "\xFF\xE2\0\6MPF\0"
                     "\xFF\xFE\0\4hi"
                     "\xFF\xDB\0\x43\0"
                     "11111111111111111111111111111111"
                     "11111111111111111111111111111111"
                     "\xFF\xC0\0\x0B\x08\0\3\0\5\1\1\x11\0"
                     "\xFF\xDA\0\x08\1\1\0\0\x3F\0\x2B\xFF\xD9"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_input(data, size);
    return 0;
}
