#include "fuzz.h"

void make_seeds(void)
{
    add_seed(
        LITERAL("YUV4MPEG2 W2 H2 F30000:1001 Ip A1:1 XYSCSS=420\nFRAME Ip\nabcdefFRAME\nabcdef"));
    add_seed(LITERAL("YUV4MPEG2 W1 H1 Cmono10 XCOLORRANGE=LIMITED\nFRAME\nab"));
    add_written_seed("y4m", PXL_FORMAT_YUV422P10);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_input(data, size);
    return 0;
}
