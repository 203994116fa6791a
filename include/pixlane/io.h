/* Reading frames from files and writing them to files. Link with libpixlane-io.
 *
 * The rules of pixlane.h hold here too. One thread at a time may use a source or a sink; frames may
 * be shared. A program that writes to pipes should ignore SIGPIPE, to get a status instead. */
#ifndef PIXLANE_IO_H
#define PIXLANE_IO_H

#include <pixlane/display.h>
#include <pixlane/jpeg.h>
#include <pixlane/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Asked, on any thread, between pieces of long work, while an input keeps a read waiting, and
 * whenever a signal interrupts a wait. Return true to end the call with PXL_ERROR_CANCELLED. */
typedef bool (*pxl_cancel_fn)(void *user);

/* Is given a file's path, or "-" for standard input or output. A failure ends the calling function
 * with that status, so set its message with pxl_set_error(). */
typedef pxl_status (*pxl_path_fn)(void *user, const char *path);

/* Frames. A frame is one time point. It is counted by reference and never changes. Releasing the
 * last reference hands its memory back to its source for a later frame; it may outlive the source.
 */

typedef struct pxl_frame pxl_frame;

typedef struct pxl_frame_info {
    size_t struct_size;
    uint64_t stream; /* as in pxl_source_options */
    uint64_t number; /* the position in the source, from 0, counting frames that were passed over */
    double time;     /* seconds from the source's start */
    pxl_bytes icc_profile;
    uint32_t channel_count; /* images in the frame: one, or the channels of a hyperstack */
    bool transparent;       /* alpha is known to mean transparency, as in PNG */
    bool range_assumed;     /* YUV for which neither the input nor the options gave a range */
    bool matrix_assumed;
    bool hardware_decoded; /* by NVDEC */
    /* How a video stored this frame. pxl_display() has been applied, so the image is as shown. */
    pxl_turn stored_turn;
    pxl_transfer stored_transfer;
    double stored_pixel_aspect; /* 0 unless it is from a video */
    /* pxl_frame_create() ignores these three. */
    uint64_t width;
    uint64_t height;
    pxl_bytes jpeg; /* from an MJPEG camera: the frame as it was sent, made a whole JPEG file */
    /* Frames a second, after choosing; 0 if it is not known. pxl_frame_create() takes this too, for
     * the header of Y4M and the interval of TIFF. */
    double rate;
} pxl_frame_info;

/* Makes a frame of the caller's image, for a sink. On success the frame owns the image, and `image`
 * is cleared. `info` may be null, and is copied with its profile; give it a `number` if an output's
 * name has {frame}.
 *
 * An image from pxl_gl_acquire() stays its attachment's. Sinks and flows finish with such a frame
 * before they return, and it must be released before the attachment is. */
PXL_API pxl_status pxl_frame_create(pxl_image **image, const pxl_frame_info *info,
                                    pxl_frame **frame);

/* The same for the channels of a hyperstack: `count` images of one size and format. */
PXL_API pxl_status pxl_frame_create_channels(pxl_image **images, uint32_t count,
                                             const pxl_frame_info *info, pxl_frame **frame);

/* Adds a reference and returns `frame`. */
PXL_API pxl_frame *pxl_frame_retain(pxl_frame *frame);
PXL_API void pxl_frame_release(pxl_frame **frame);

/* The image, the profile and the JPEG belong to the frame. The image is null past the last channel,
 * and for a frame that `jpeg_only` left undecoded. Its rows may be padded, and a video's may be in
 * the memory of the source's device. */
PXL_API const pxl_image *pxl_frame_image(const pxl_frame *frame, size_t channel);
PXL_API pxl_status pxl_frame_describe(const pxl_frame *frame, pxl_frame_info *info);

/* Sources. */

typedef struct pxl_source pxl_source;

/* Copied by each call. A null pointer gives the defaults. */
typedef struct pxl_source_options {
    size_t struct_size;
    /* These four describe raw input or "test:", and all but `stride` ask a camera for a mode. Files
     * with a header describe themselves. */
    uint64_t width;
    uint64_t height;
    uint64_t stride; /* bytes in a row of the first plane; the others are in proportion */
    pxl_format format;
    /* These two override what the input says. */
    pxl_range range;
    pxl_matrix matrix;
    uint32_t threads; /* that decode a video or a sequence; by default one for each core */
    /* These five choose frames, in this order. `fps` keeps the first frame at or after each tick.
     * For "test:" it sets the pace, for input without timestamps the rate (by default 25), and a
     * camera is asked for it. */
    double start;
    double duration;
    double fps;
    uint64_t every;
    uint64_t max_frames;
    uint64_t max_frame_bytes; /* larger frames are refused; by default the machine's memory */
    uint64_t stream;          /* the caller's number for this input, handed on to its frames */
    /* Where the frames are going. For a GPU, raw frames are read into pinned memory, and CUDA
     * decodes video by NVDEC. It must stay open as long as the source. */
    pxl_device *device;
    uint64_t memory_limit; /* this stream's part of the device's; by default all of it */
    pxl_cancel_fn cancel;
    pxl_log_fn log;  /* told, on any thread, of such things as video that NVDEC cannot take */
    void *user;      /* for both */
    bool never_drop; /* a live source falls behind a slow caller instead, as far as it can */
    bool mjpeg;      /* asks a camera for MJPEG, in place of `format` */
    /* Spares the decoding of a camera's MJPEG: those frames then have their `jpeg` and no image, so
     * only a sink that `passes_jpeg` takes them. */
    bool jpeg_only;
    /* A TIFF's frames of more bytes than this stay in the file, as external images, which one
     * thread at a time may read, and `max_frame_bytes` does not apply to them. By default none
     * does. */
    uint64_t external_above;
} pxl_source_options;

typedef struct pxl_source_info {
    size_t struct_size;
    const char *format;   /* "png", "video", "camera", "sequence" …; constant */
    uint64_t frame_count; /* expected, before frames are chosen; 0 if only reading can tell */
    double frame_rate;    /* 0 if the input has no timestamps */
    /* Of video, and otherwise null or 0. The names last as long as the source. */
    const char *container;   /* "mp4", "matroska", "rtsp" … */
    const char *codec;       /* "h264", "hevc" … */
    double duration;         /* seconds, if the container says */
    bool endless;            /* it makes frames for as long as they are asked for */
    bool live;               /* its frames come whether or not they are read, as from rtsp:// */
    uint64_t dropped_frames; /* so far; the newest four of a live source wait to be read */
    bool offline;            /* a camera has gone, and reading waits for it to come back */
    /* In a sequence, the file that gave the latest frame or failure; otherwise null. It lasts as
     * long as the source. */
    const char *file;
} pxl_source_info;

/* Opens a file, recognised by its content; a folder or a pattern such as "in/%04d.png", as one
 * sequence; "-" for standard input; an http, https, rtsp or rtsps address; a V4L2 camera, which
 * starts at once; or "test:", an endless moving picture. Video loads FFmpeg, and silences its log
 * unless the program had loaded it too. */
PXL_API pxl_status pxl_source_open(const char *name, const pxl_source_options *options,
                                   pxl_source **source);
PXL_API void pxl_source_close(pxl_source **source);
PXL_API pxl_status pxl_source_describe(const pxl_source *source, pxl_source_info *info);

/* Gives the next frame, for the caller to release, or PXL_END. After a failure, reading again gives
 * what can still be read, such as the next file of a sequence or the rest of a damaged video, or
 * PXL_END. Before going on with a sequence, call pxl_sink_drop_file(). */
PXL_API pxl_status pxl_source_read(pxl_source *source, pxl_frame **frame);

/* Waits up to `seconds` for a pipe or a live source. False means that reading would wait longer,
 * which is the moment to flush sinks. */
PXL_API bool pxl_source_wait(pxl_source *source, double seconds);

/* Names the files that opening `name` would read, without opening them. */
PXL_API pxl_status pxl_source_list_files(const char *name, const pxl_source_options *options,
                                         pxl_path_fn visit, void *user);

/* Sinks. A sink takes one stream of frames after another. Each file appears whole or not at all. */

typedef struct pxl_sink pxl_sink;

typedef enum pxl_metadata {
    PXL_METADATA_ICC = 0,
    PXL_METADATA_NONE = 1,
    PXL_METADATA_ALL = 2, /* also EXIF and, from JPEG to JPEG, XMP, IPTC and comments */
} pxl_metadata;

/* Is given each frame's JPEG, in order, from within a call on the sink. The bytes last until it
 * returns. A failure is the sink's, as with pxl_path_fn. */
typedef pxl_status (*pxl_deliver_fn)(void *user, const pxl_frame *frame, pxl_bytes jpeg);

/* Copied by pxl_sink_open(). A null pointer gives the defaults. */
typedef struct pxl_sink_options {
    size_t struct_size;
    const pxl_jpeg_options *jpeg; /* without a profile or markers: those come from each frame */
    /* Encodes JPEG, and must stay open as long as the sink. If it is null, the sink opens the
     * default device when it needs one. */
    pxl_device *device;
    uint64_t memory_limit; /* these two are as in pxl_jpeg_encoder_options */
    uint32_t max_in_flight;
    pxl_metadata metadata;
    /* What transparency is flattened onto in a format without alpha, as 0xFFRRGGBB. By default,
     * white. */
    uint32_t background;
    bool no_clobber; /* fail rather than replace a file */
    /* The values that become black and white where a format cannot hold the samples, such as 16-bit
     * grey in JPEG or floats in PNG. By default, the finite extremes of each stream's first frame,
     * and for video and colour the type's whole range, unless floats leave theirs of 0 to 1. */
    double display_low;
    double display_high;
    pxl_path_fn claim; /* asked before each file is begun, and may refuse it */
    pxl_cancel_fn cancel;
    pxl_deliver_fn deliver; /* beside writing; for it alone, open "null:" */
    void *user;             /* for all three, and `log` */
    /* For one table from streams on many threads: another sink of the same name, which must outlive
     * this one. Each finished stream's rows go to it, and when it is finished in turn, it writes
     * them in the order of their `stream` numbers. */
    pxl_sink *gather_into;
    pxl_log_fn log; /* told, once a stream, of what its files will not show rightly */
} pxl_sink_options;

typedef struct pxl_sink_info {
    size_t struct_size;
    const char *format; /* "jpeg", "png" …; constant */
    bool needs_device;
    bool numbered; /* the name counts frames, so one stream never repeats it */
    /* The rest is about the stream being written, or else the one before. */
    uint64_t frames;
    uint64_t bytes;
    double mean_latency; /* seconds from a frame being read to its being written */
    double p99_latency;  /* at most 2.2% too high */
    double max_latency;
    double display_low; /* both 0 unless a display range was applied */
    double display_high;
    /* It writes JPEG with no option that would change one, so a frame that has its own `jpeg` is
     * written as that. This holds from the sink's opening. */
    bool passes_jpeg;
    uint64_t rows;     /* of tables */
    bool takes_tables; /* and no images */
    bool gathers;      /* tables, under a name that many streams can share; see `gather_into` */
    bool broken;       /* it failed in a way that pxl_sink_drop_file() does not mend */
} pxl_sink_info;

/* Checks the name and the options, and touches no file. The extension or a prefix ("y4m:-") picks
 * the format; "-" is JPEG on standard output, and "null:" encodes JPEG and discards it. The name
 * may hold %d or %04d, {frame}, {time}, {name}, {dir}, {stream} and {channel}. */
PXL_API pxl_status pxl_sink_open(const char *name, const pxl_sink_options *options,
                                 pxl_sink **sink);

/* Discards whatever has not been written whole. */
PXL_API void pxl_sink_close(pxl_sink **sink);
PXL_API pxl_status pxl_sink_describe(const pxl_sink *sink, pxl_sink_info *info);

/* May keep a reference and write the frame later, so a failure can be an earlier frame's. After a
 * failure, the sink takes no frames until the stream has been finished or abandoned.
 *
 * TIFF holds stacks and channels. Other formats are given one picture at a time, each of which
 * counts as a frame; the channel varies fastest. With {channel}, each channel counts by itself. */
PXL_API pxl_status pxl_sink_write(pxl_sink *sink, pxl_frame *frame);

/* Adds a table's rows to a CSV or JSON output, as those of `frame`, which may be null. A file whose
 * rows come from several sources or frames has columns that say which. */
PXL_API pxl_status pxl_sink_write_table(pxl_sink *sink, const pxl_table *table,
                                        const pxl_frame *frame);

/* Waits for the frames in flight and writes them. */
PXL_API pxl_status pxl_sink_flush(pxl_sink *sink);

/* Ends the stream. A file that was to hold the whole stream appears now. */
PXL_API pxl_status pxl_sink_finish(pxl_sink *sink);

/* Ends a stream that went wrong. Frames with files of their own are still written if they can be;
 * a file that was to hold the whole stream never appears. */
PXL_API void pxl_sink_abandon(pxl_sink *sink);

/* Lets the stream go on after one `file` of a sequence, the latest that was read, has failed in the
 * source, a flow or a sink; write no more of its frames. An output named after that file never
 * appears, and a table loses its rows. Images that were to share one file with it cannot be whole,
 * so pxl_sink_finish() will refuse them with PXL_ERROR_DATA. */
PXL_API pxl_status pxl_sink_drop_file(pxl_sink *sink, const char *file);

/* Fails as beginning the file `path` would, as with `no_clobber` or in a folder that is read-only,
 * and leaves nothing behind. It is for a file that is begun only after long work. */
PXL_API pxl_status pxl_sink_check_path(const pxl_sink *sink, const char *path);

/* Names the files that the input `source_name` would begin with, as far as that can be told without
 * reading it, so that clashes can be found before any work is done. */
PXL_API pxl_status pxl_sink_list_files(const pxl_sink *sink, const char *source_name,
                                       const pxl_source_options *options, pxl_path_fn visit,
                                       void *user);

#ifdef __cplusplus
}
#endif

#endif
