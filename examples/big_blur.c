/* Blurs a TIFF stack of any size, from file to file, in 256 MB of memory.
 *
 *     big_blur stack.tif smooth.tif
 *
 * The input stays in its file and is read a tile at a time, and each tile of the result goes
 * straight to its place in the output. */
#include <pixlane/flow.h>

#include <stdio.h>

#define MEMORY (256 << 20)

static pxl_status blur(const char *input, pxl_source **source, pxl_flow **flow, pxl_sink *sink)
{
    const pxl_source_options from = {.struct_size = sizeof from, .external_above = MEMORY / 8};
    const pxl_flow_options how = {.struct_size = sizeof how, .memory_limit = MEMORY};
    pxl_status status = pxl_flow_create(&how, flow);
    if (status == PXL_OK)
        status = pxl_flow_add_step(*flow, "gaussian:sigma=2");
    if (status == PXL_OK)
        status = pxl_flow_add_output(*flow, sink);
    if (status == PXL_OK)
        status = pxl_source_open(input, &from, source);

    pxl_frame *frame;
    while (status == PXL_OK && (status = pxl_source_read(*source, &frame)) == PXL_OK) {
        status = pxl_flow_write(*flow, frame);
        pxl_frame_release(&frame);
    }
    return status == PXL_END ? pxl_sink_finish(sink) : status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: big_blur INPUT.tif OUTPUT.tif\n", stderr);
        return 2;
    }
    pxl_source *source = NULL;
    pxl_flow *flow = NULL;
    pxl_sink *sink;
    pxl_status status = pxl_sink_open(argv[2], NULL, &sink);
    if (status == PXL_OK)
        status = blur(argv[1], &source, &flow, sink);
    if (status != PXL_OK)
        fprintf(stderr, "big_blur: %s\n", pxl_last_error());

    pxl_flow_destroy(&flow);
    pxl_sink_close(&sink);
    pxl_source_close(&source);
    return status != PXL_OK;
}
