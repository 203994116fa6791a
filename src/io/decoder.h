/* One input being read, and the table that each input format fills. Formats give the cause of a
 * failure; the decoder puts the file's name in front. */
#ifndef PXL_IO_DECODER_H
#define PXL_IO_DECODER_H

#include "io/frame.h"
#include "io/reader.h"

typedef struct pxl_decoder pxl_decoder;

typedef struct pxl_input_format {
    const char *name;
    const char *extensions; /* separated by spaces */
    /* Is shown the first PXL_SIGNATURE_SIZE bytes, padded with zeros. */
    bool (*recognize)(const uint8_t *start);
    bool weak_signature; /* raw pixels could begin so by chance */

    /* All but `read` are optional. `close` is called even if `open` failed. */
    pxl_status (*open)(pxl_decoder *decoder);
    /* For formats whose frames carry their times: gives the next one's, and sets the position. */
    pxl_status (*peek)(pxl_decoder *decoder, double *time);
    /* A frame left in `frame` after a failure is released for it. A live format may succeed with
     * none, for one that proved damaged. */
    pxl_status (*read)(pxl_decoder *decoder, pxl_frame **frame);
    /* Passes over a frame faster than reading it would. */
    pxl_status (*skip)(pxl_decoder *decoder);
    bool (*wait)(pxl_decoder *decoder, double seconds);
    /* For a live format that makes its own frames: whether this many after the next are due too. */
    bool (*is_behind)(const pxl_decoder *decoder, unsigned frames);
    void (*close)(pxl_decoder *decoder);
} pxl_input_format;

#define PXL_SIGNATURE_SIZE 12

struct pxl_decoder {
    const pxl_input_format *format;
    const char *path;
    char label[PXL_PATH_SIZE]; /* its name in messages */
    const pxl_source_options *options;
    pxl_frame_pool *pool;
    pxl_reader reader;
    uint64_t position; /* frames read or passed over */
    bool ended;
    pxl_image_desc previous; /* the last frame asked for */

    /* The format's to set. */
    void *state;
    uint64_t frame_count;
    pxl_rate rate;
    const char *container;
    const char *codec;
    const char *file; /* of a sequence: the one that was read last */
    double duration;
    double time_tolerance; /* by which a frame's time may have been rounded */
    bool endless;
    bool live;
    bool can_go_on;    /* after the failure just given */
    bool keeps_to_fps; /* it is no faster than the options ask, so no frame is to be left out */
    /* Any thread may read these two. */
    atomic_uint_fast64_t lost_frames; /* that never came, or came damaged */
    atomic_bool offline;
};

extern const pxl_input_format pxl_camera_input;
extern const pxl_input_format pxl_jpeg_input;
extern const pxl_input_format pxl_png_input;
extern const pxl_input_format pxl_pnm_input;
extern const pxl_input_format pxl_raw_input;
extern const pxl_input_format pxl_sequence_input;
extern const pxl_input_format pxl_test_input;
extern const pxl_input_format pxl_tiff_input;
extern const pxl_input_format pxl_video_input;
extern const pxl_input_format pxl_y4m_input;

/* A null `format` opens a file and recognises it. The other arguments must outlive the decoder,
 * which is to be closed even after a failure. */
pxl_status pxl_decoder_open(pxl_decoder *decoder, const pxl_input_format *format, const char *path,
                            const pxl_source_options *options, pxl_frame_pool *pool);
void pxl_decoder_close(pxl_decoder *decoder);

/* Only for formats that have `peek`. */
pxl_status pxl_decoder_peek(pxl_decoder *decoder, double *time);

/* A null `frame` passes over one. */
pxl_status pxl_decoder_read(pxl_decoder *decoder, pxl_frame **frame);

/* For formats: a frame of the size, format and range in `shape`. It is refused, before anything is
 * allocated, unless the input holds `least_bytes` more. */
pxl_status pxl_decoder_new_frame(pxl_decoder *decoder, const pxl_image_desc *shape,
                                 uint64_t least_bytes, pxl_frame **frame);

/* For formats: whether pinned memory is worth having. `device` may be null. */
bool pxl_is_gpu(const pxl_device *device);

/* For formats that make their frames another way: refuses one that is too large. */
pxl_status pxl_decoder_check_limit(const pxl_decoder *decoder, const pxl_image_desc *shape);

/* For formats: the bytes of a frame stored plane after plane, and reading one. A `stride` of 0
 * means that rows have no padding. */
uint64_t pxl_stored_bytes(const pxl_image_desc *shape, uint64_t stride);
pxl_status pxl_read_planes(pxl_reader *reader, const pxl_image_desc *layout, uint64_t stride);

/* For formats: PXL_OK if another image follows, beginning with `signature`; otherwise
 * PXL_END, whatever trails the last one. */
pxl_status pxl_another_image(pxl_reader *reader, const char *signature);

/* Always false for a pipe, where finding out would mean waiting. */
bool pxl_file_has_no_other_image(pxl_reader *reader, const char *signature);

#endif
