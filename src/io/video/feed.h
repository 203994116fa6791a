/* A thread that decodes a clip a few pictures ahead of its reader. That keeps NVDEC busy while JPEG
 * files are written, and leaves the reader free to stop waiting. */
#ifndef PXL_IO_VIDEO_FEED_H
#define PXL_IO_VIDEO_FEED_H

#include "io/decoder.h"
#include "io/video/module.h"

typedef struct pxl_feed pxl_feed;

/* Waits until the clip is open. From then on the decoder's reader is the feed's. Close the feed
 * even after a failure. */
pxl_status pxl_feed_open(pxl_decoder *decoder, const pxl_video_module *module, pxl_feed **feed,
                         pxl_clip_facts *facts);
void pxl_feed_close(pxl_feed **feed);

/* Shows the next picture, which stays next until it is taken. A failure is given once. */
pxl_status pxl_feed_peek(pxl_feed *feed, const pxl_picture **picture);

/* After a peek. The picture is the caller's to release. */
pxl_picture pxl_feed_take(pxl_feed *feed);

/* Whether a peek would return within `seconds`. */
bool pxl_feed_wait(pxl_feed *feed, double seconds);

#endif
