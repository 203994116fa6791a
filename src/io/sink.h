/* The inside of a sink, and the table that each output format fills. */
#ifndef PXL_IO_SINK_H
#define PXL_IO_SINK_H

#include "base/latency.h"
#include "io/convert.h"
#include "io/output_file.h"

typedef struct pxl_output_format {
    const char *name;
    const char *extensions; /* separated by spaces; each is also a prefix */
    bool holds_many;        /* frames in one file, all of one size and format */
    bool holds_stacks;      /* and channels; otherwise it is given one picture at a time */
    bool holds_tables;      /* and no images */
    bool needs_device;
    unsigned most_bits; /* of the unsigned samples that it is limited to, if it is */

    /* All but `write` are optional. `open` only checks, and must be quick. */
    pxl_status (*open)(pxl_sink *sink);
    pxl_status (*write)(pxl_sink *sink, pxl_frame *frame);
    /* Begins the frame that `origin` becomes, with `channels` external images of `shape` that lie
     * in the file itself. The caller fills them in any order, and then hands the frame to `write`.
     */
    pxl_status (*reserve)(pxl_sink *sink, const pxl_frame *origin, const pxl_image_desc *shape,
                          uint32_t channels, pxl_frame **frame);
    pxl_status (*flush)(pxl_sink *sink);
    /* Writes what it has held back, as a file or the stream ends. There may be no open file. */
    pxl_status (*complete)(pxl_sink *sink);
    /* Forgets what it holds of one file of a sequence, and any frame that it has begun. */
    void (*drop_file)(pxl_sink *sink, bool holds_some);
    /* Forgets the stream, with any frames still in flight. */
    void (*reset)(pxl_sink *sink);
    void (*close)(pxl_sink *sink);
} pxl_output_format;

struct pxl_sink {
    const pxl_output_format *format;
    void *state; /* the format's */
    pxl_sink_options options;
    pxl_jpeg_options jpeg;
    uint64_t memory_sharers; /* if a flow has divided its limit by this, for the encoder */
    pxl_frame_pool *pool;    /* for conversions */

    char *name;
    char extension[8]; /* or the prefix: whichever picked the format */
    char template[PXL_PATH_SIZE];
    unsigned fields; /* that `template` uses */
    bool discards;

    bool in_stream;
    bool has_warned; /* in this stream */
    bool failed;
    bool can_go_on;                /* the failure was only that of the frame at hand */
    char source[PXL_PATH_SIZE];    /* the input file that the latest frame in `file` came from */
    char lacking[PXL_PATH_SIZE];   /* the first that `file` should have held and does not, or "" */
    char displayed[PXL_PATH_SIZE]; /* the latest input file to be held against the display range */
    pxl_sink_info info;
    pxl_latencies latencies;
    pxl_output_file file;
    uint64_t frames_in_file;
    pxl_image_desc first_in_file;

    /* A sink for each channel, if the name has {channel}. */
    pxl_sink *branches;
    uint32_t branch_shares; /* of the memory limit */
    bool is_branch;
    uint32_t channel;
    pxl_sink *next_branch;
};

extern const pxl_output_format pxl_csv_output;
extern const pxl_output_format pxl_jpeg_output;
extern const pxl_output_format pxl_json_output;
extern const pxl_output_format pxl_png_output;
extern const pxl_output_format pxl_pnm_output;
extern const pxl_output_format pxl_raw_output;
extern const pxl_output_format pxl_tiff_output;
extern const pxl_output_format pxl_y4m_output;

/* Sets the sink's format, extension, template and fields from the name that it was opened by. */
pxl_status pxl_sink_parse_name(pxl_sink *sink, const char *name);

/* Whether no output file holds frames from two files of a sequence. */
bool pxl_sink_keeps_files_apart(const pxl_sink *sink);

/* For formats: each frame's bytes go between a begin and an end, which see to the files. */
pxl_status pxl_sink_begin_frame(pxl_sink *sink, const pxl_frame *frame);
pxl_status pxl_sink_put(pxl_sink *sink, const void *bytes, size_t size);
pxl_status pxl_sink_put_planes(pxl_sink *sink, const pxl_image_desc *layout);
pxl_status pxl_sink_end_frame(pxl_sink *sink, const pxl_frame *frame);

/* The parts of those, for a format that decides when its files begin and end. */
pxl_status pxl_sink_path_for(const pxl_sink *sink, const pxl_frame *frame,
                             char path[PXL_PATH_SIZE]);
pxl_status pxl_sink_begin_file(pxl_sink *sink, const char *path);
pxl_status pxl_sink_end_file(pxl_sink *sink);
bool pxl_sink_ends_file(const pxl_sink *sink, const pxl_frame *frame);
void pxl_sink_count_frame(pxl_sink *sink, const pxl_frame *frame);

/* Calls the format's `reserve`, as a part of the stream. */
pxl_status pxl_sink_reserve(pxl_sink *sink, const pxl_frame *origin, const pxl_image_desc *shape,
                            uint32_t channels, pxl_frame **frame);

/* Fails the stream, which may hold a part of a frame that will not be completed. */
void pxl_sink_spoil(pxl_sink *sink);

void pxl_sink_warn(pxl_sink *sink, const char *format, ...) PXL_PRINTF(2, 3);

/* Refuses a table for a format of images, and the reverse. */
pxl_status pxl_sink_check_content(const pxl_sink *sink, bool is_table);

/* Before a stream's first frame is worked on: fails if its files could not be begun. */
pxl_status pxl_sink_check_ahead(const pxl_sink *sink, const pxl_frame *origin, uint32_t channels);

/* Refuses a frame of which two pictures would get one name. */
pxl_status pxl_sink_check_pictures(const pxl_sink *sink, uint64_t slices, uint32_t channels);
pxl_status pxl_sink_write_pictures(pxl_sink *sink, pxl_frame *frame);

bool pxl_sink_has_branches(const pxl_sink *sink);
pxl_status pxl_sink_write_branches(pxl_sink *sink, pxl_frame *frame);
pxl_status pxl_sink_reserve_branches(pxl_sink *sink, const pxl_frame *origin,
                                     const pxl_image_desc *shape, uint32_t channels,
                                     pxl_frame **frame);
void pxl_sink_add_branch_figures(const pxl_sink *sink, pxl_sink_info *sum);
void pxl_sink_close_branches(pxl_sink *sink);

/* Settles the stream's display range at the first frame that needs one. */
pxl_status pxl_sink_settle_display(pxl_sink *sink, pxl_frame *frame);

/* For formats with `most_bits`: whether 8 are too few; and pxl_convert(), with regard to masks,
 * labels and the display range. */
bool pxl_needs_words(const pxl_frame *frame);
pxl_status pxl_sink_convert(pxl_sink *sink, pxl_frame *frame, pxl_conversion conversion,
                            pxl_frame **converted);

/* Whether a picture goes to the JPEG encoder as it is, wherever it lives. */
bool pxl_encoder_takes(const pxl_image_desc *layout, bool transparent);

/* The number that follows these words in the thread's last message, or 0. */
uint64_t pxl_number_after(const char *words);

/* Whether a frame that has a JPEG of its own is written as that. */
bool pxl_sink_passes_jpeg(const pxl_sink *sink);

/* For formats: a conversion to full-range `format`, over the sink's background. */
pxl_conversion pxl_sink_conversion(const pxl_sink *sink, pxl_format format);

/* For formats without alpha: whether the frame is still grey on the sink's background. */
bool pxl_sink_keeps_gray(const pxl_sink *sink, const pxl_frame *frame);

#endif
