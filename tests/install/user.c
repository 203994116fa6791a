/* Writes a frame of the test picture to standard output, through both installed libraries. */
#include <pixlane/cuda.h>
#include <pixlane/io.h>
#include <pixlane/pixlane.h>

int main(void)
{
    pxl_source *source = NULL;
    pxl_sink *sink = NULL;
    pxl_frame *frame = NULL;
    const bool failed = pxl_source_open("test:", NULL, &source) ||
                        pxl_sink_open("-", NULL, &sink) || pxl_source_read(source, &frame) ||
                        pxl_sink_write(sink, frame) || pxl_sink_finish(sink);
    pxl_frame_release(&frame);
    pxl_sink_close(&sink);
    pxl_source_close(&source);
    return failed;
}
