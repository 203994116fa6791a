/* Every frame of a video as a JPEG file.
 *
 *     video_to_jpeg clip.mp4 'out/%04d.jpg'
 *
 * The source and the sink share a device. On CUDA, frames go from NVDEC to the encoder without
 * leaving it. */
#include <pixlane/io.h>

#include <stdio.h>
#include <stdlib.h>

static bool failed(pxl_status status)
{
    if (status != PXL_OK)
        fprintf(stderr, "video_to_jpeg: %s\n", pxl_last_error());
    return status != PXL_OK;
}

static void check(pxl_status status)
{
    if (failed(status))
        _Exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: video_to_jpeg VIDEO 'FOLDER/%04d.jpg'\n", stderr);
        return 2;
    }
    pxl_device *device;
    pxl_source *source;
    pxl_sink *sink;
    check(pxl_device_open(NULL, NULL, &device));
    const pxl_source_options from = {.struct_size = sizeof from, .device = device};
    const pxl_sink_options to = {.struct_size = sizeof to, .device = device};
    check(pxl_source_open(argv[1], &from, &source));
    check(pxl_sink_open(argv[2], &to, &sink));

    /* A damaged video gives one failure, and then the rest of its frames. */
    bool is_damaged = false;
    pxl_frame *frame;
    for (pxl_status status; (status = pxl_source_read(source, &frame)) != PXL_END;) {
        if (failed(status))
            is_damaged = true;
        else
            check(pxl_sink_write(sink, frame));
        pxl_frame_release(&frame);
    }
    check(pxl_sink_finish(sink));

    pxl_sink_close(&sink);
    pxl_source_close(&source);
    pxl_device_close(&device);
    return is_damaged;
}
