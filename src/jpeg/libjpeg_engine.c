/* The CPU's engine: libjpeg-turbo itself, one frame to a thread. */
#include "jpeg/job.h"

#include "base/checked.h"
#include "device/cpu/pool.h"
#include "jpeg/header.h"
#include "jpeg/host_rows.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>

/* libjpeg's table builder takes this count for infinity, and so goes wrong beyond it. */
#define MOST_SYMBOLS 1000000000
#define USUAL_BLOCK_BYTES 16
#define PROGRESS_SECONDS 0.05

typedef struct file_buffer {
    uint8_t *data;
    size_t capacity;
} file_buffer;

struct pxl_libjpeg_job {
    pxl_task task;
    bool is_running;
    file_buffer *files;
    size_t file_count;
    atomic_bool should_stop;
    atomic_uint_fast64_t rows_done;
    /* The first failure. */
    atomic_int status;
    char message[JMSG_LENGTH_MAX];
};

typedef struct compression {
    struct jpeg_compress_struct jpeg; /* first, so that callbacks find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    pxl_jpeg_job *job;
    pxl_jpeg_frame *frame;
    file_buffer *file;
} compression;

bool pxl_libjpeg_can_encode(const pxl_jpeg_job *job)
{
    if (!job->settings.optimize)
        return true;
    /* To optimise, libjpeg keeps every coefficient of each frame that a thread is on. */
    const uint64_t at_once = pxl_min(job->frame_count, job->context->device->info.compute_units);
    for (size_t i = 0; i < job->frame_count; i++) {
        const uint64_t coefficients = 64 * pxl_jpeg_block_count(&job->frames[i]);
        if (coefficients >= MOST_SYMBOLS ||
            coefficients * sizeof(JCOEF) * at_once > job->context->job_memory)
            return false;
    }
    return true;
}

static void give_up(j_common_ptr jpeg)
{
    compression *own = (compression *)jpeg;
    pxl_libjpeg_job *state = own->job->libjpeg_job;
    const int status =
        jpeg->err->msg_code == JERR_OUT_OF_MEMORY ? PXL_ERROR_MEMORY : PXL_ERROR_DEVICE;
    int none = PXL_OK;
    if (atomic_compare_exchange_strong(&state->status, &none, status))
        jpeg->err->format_message(jpeg, state->message);
    atomic_store(&state->should_stop, true);
    longjmp(own->escape, 1);
}

static void stay_silent(j_common_ptr jpeg)
{
    (void)jpeg;
}

static void stop_if_asked(j_common_ptr jpeg)
{
    compression *own = (compression *)jpeg;
    if (atomic_load(&own->job->libjpeg_job->should_stop))
        longjmp(own->escape, 1);
}

/* Has libjpeg carry on at `used`, in a buffer of at least `capacity`. */
static void write_from(compression *own, size_t used, size_t capacity)
{
    file_buffer *file = own->file;
    if (capacity > file->capacity) {
        uint8_t *grown = realloc(file->data, capacity);
        if (!grown) {
            own->errors.msg_code = JERR_OUT_OF_MEMORY;
            give_up((j_common_ptr)&own->jpeg);
        }
        *file = (file_buffer){grown, capacity};
    }
    own->destination.next_output_byte = file->data + used;
    own->destination.free_in_buffer = file->capacity - used;
}

/* Leaves room for the metadata, which end_file() moves in behind the preamble. */
static void begin_file(j_compress_ptr jpeg)
{
    compression *own = (compression *)jpeg;
    const size_t room = own->job->settings.metadata_size;
    write_from(own, room,
               room + PXL_JPEG_MOST_HEADER_BYTES +
                   pxl_jpeg_block_count(own->frame) * USUAL_BLOCK_BYTES);
}

static boolean extend_file(j_compress_ptr jpeg)
{
    compression *own = (compression *)jpeg;
    write_from(own, own->file->capacity, 2 * own->file->capacity);
    return TRUE;
}

static void end_file(j_compress_ptr jpeg)
{
    compression *own = (compression *)jpeg;
    const pxl_jpeg_settings *settings = &own->job->settings;
    uint8_t *data = own->file->data;
    if (settings->metadata_size > 0) {
        memmove(data, data + settings->metadata_size, PXL_JPEG_PREAMBLE_BYTES);
        memcpy(data + PXL_JPEG_PREAMBLE_BYTES, settings->metadata, settings->metadata_size);
    }
    own->frame->file = (pxl_bytes){data, own->file->capacity - own->destination.free_in_buffer};
}

/* What libjpeg calls the image's pixels, if it can convert them itself. */
static J_COLOR_SPACE scanline_space(const pxl_image *image)
{
    static const J_COLOR_SPACE spaces[] = {
        [PXL_FORMAT_RGB8] = JCS_EXT_RGB,
        [PXL_FORMAT_BGR8] = JCS_EXT_BGR,
        [PXL_FORMAT_RGBA8] = JCS_EXT_RGBX,
        [PXL_FORMAT_BGRA8] = JCS_EXT_BGRX,
    };
    return image->range == PXL_RANGE_FULL && (size_t)image->format < PXL_COUNT(spaces)
               ? spaces[image->format]
               : JCS_UNKNOWN;
}

static void configure(compression *own)
{
    const pxl_jpeg_settings *settings = &own->job->settings;
    const pxl_jpeg_frame *frame = own->frame;
    const J_COLOR_SPACE file_space = frame->has_chroma ? JCS_YCbCr : JCS_GRAYSCALE;
    const J_COLOR_SPACE space = scanline_space(&frame->image);
    const bool is_raw = space == JCS_UNKNOWN;
    j_compress_ptr jpeg = &own->jpeg;
    jpeg->dest = &own->destination;
    jpeg->progress = &own->progress;
    jpeg->image_width = frame->image.width;
    jpeg->image_height = frame->image.height;
    jpeg->in_color_space = is_raw ? file_space : space;
    jpeg->input_components = is_raw ? 1 + 2 * frame->has_chroma : frame->format->component_count;
    jpeg_set_defaults(jpeg);
    jpeg_set_colorspace(jpeg, file_space);
    jpeg_set_quality(jpeg, settings->quality, TRUE);
    jpeg->comp_info[0].h_samp_factor = 1 << frame->shift_x;
    jpeg->comp_info[0].v_samp_factor = 1 << frame->shift_y;
    jpeg->dct_method = JDCT_ISLOW;
    jpeg->raw_data_in = is_raw;
    jpeg->optimize_coding = settings->optimize;
    jpeg->restart_interval = settings->restart_interval;
}

static void write_rows(compression *own)
{
    const pxl_jpeg_frame *frame = own->frame;
    const pxl_plane *plane = &frame->image.planes[0];
    const uint32_t mcu_height = 8U << frame->shift_y;
    j_compress_ptr jpeg = &own->jpeg;
    uint8_t *scratch = jpeg->raw_data_in
                           ? jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE,
                                                    pxl_jpeg_rows_scratch_bytes(frame))
                           : NULL;
    while (jpeg->next_scanline < jpeg->image_height) {
        const uint32_t count = pxl_min(mcu_height, jpeg->image_height - jpeg->next_scanline);
        pxl_jpeg_rows rows;
        if (scratch) {
            pxl_jpeg_make_rows(frame, jpeg->next_scanline / mcu_height, scratch, &rows);
            jpeg_write_raw_data(jpeg, (JSAMPARRAY[]){rows.of[0], rows.of[1], rows.of[2]},
                                mcu_height);
        } else {
            for (uint32_t i = 0; i < count; i++)
                rows.of[0][i] =
                    plane->buffer.host + pxl_plane_offset(plane, jpeg->next_scanline + i);
            jpeg_write_scanlines(jpeg, rows.of[0], count);
        }
        atomic_fetch_add(&own->job->libjpeg_job->rows_done, count);
    }
}

static void compress_or_escape(compression *own)
{
    if (setjmp(own->escape))
        return;
    jpeg_create_compress(&own->jpeg);
    configure(own);
    jpeg_start_compress(&own->jpeg, TRUE);
    write_rows(own);
    jpeg_finish_compress(&own->jpeg);
}

/* Each frame gets a fresh compressor, since a reused one keeps the last frame's optimised tables.
 */
static void encode_frame(void *context, size_t index)
{
    pxl_jpeg_job *job = context;
    compression own = {
        .destination = {.init_destination = begin_file,
                        .empty_output_buffer = extend_file,
                        .term_destination = end_file},
        .progress = {.progress_monitor = stop_if_asked},
        .job = job,
        .frame = &job->frames[index],
        .file = &job->libjpeg_job->files[index],
    };
    own.jpeg.err = jpeg_std_error(&own.errors);
    own.errors.error_exit = give_up;
    own.errors.output_message = stay_silent;
    compress_or_escape(&own);
    jpeg_destroy_compress(&own.jpeg);
}

static pxl_status reserve_files(pxl_libjpeg_job *state, size_t count)
{
    if (count <= state->file_count)
        return PXL_OK;
    file_buffer *files = realloc(state->files, count * sizeof *files);
    if (!files)
        return PXL_OUT_OF_MEMORY("a batch of images");
    memset(files + state->file_count, 0, (count - state->file_count) * sizeof *files);
    state->files = files;
    state->file_count = count;
    return PXL_OK;
}

static pxl_status start(pxl_jpeg_job *job)
{
    if (!job->libjpeg_job)
        job->libjpeg_job = calloc(1, sizeof *job->libjpeg_job);
    pxl_libjpeg_job *state = job->libjpeg_job;
    if (!state)
        return PXL_OUT_OF_MEMORY("a JPEG job");
    PXL_TRY(reserve_files(state, job->frame_count));
    atomic_store(&state->should_stop, false);
    atomic_store(&state->rows_done, 0);
    atomic_store(&state->status, PXL_OK);
    state->task = (pxl_task){.run = encode_frame, .context = job, .count = job->frame_count};
    /* A caller that will only wait does the work itself, unless it is to report progress. */
    state->is_running = !job->is_awaited || job->context->progress;
    if (state->is_running)
        pxl_pool_start(pxl_device_pool(job->context->device), &state->task);
    else
        pxl_pool_run(pxl_device_pool(job->context->device), &state->task);
    return PXL_OK;
}

/* False if the callback cancelled. */
static bool report_until_done(pxl_jpeg_job *job)
{
    const pxl_jpeg_context *context = job->context;
    pxl_libjpeg_job *state = job->libjpeg_job;
    double rows = 0;
    for (size_t i = 0; i < job->frame_count; i++)
        rows += (double)job->frames[i].image.height;
    while (!pxl_pool_wait(pxl_device_pool(context->device), &state->task, PROGRESS_SECONDS))
        if (!context->progress(context->progress_user,
                               (double)atomic_load(&state->rows_done) / rows))
            return false;
    return true;
}

static void join(pxl_jpeg_job *job, bool stop)
{
    pxl_libjpeg_job *state = job->libjpeg_job;
    if (stop)
        atomic_store(&state->should_stop, true);
    if (state->is_running)
        pxl_pool_finish(pxl_device_pool(job->context->device), &state->task);
    state->is_running = false;
}

static pxl_status finish(pxl_jpeg_job *job)
{
    const bool is_cancelled = job->context->progress && !report_until_done(job);
    join(job, is_cancelled);
    if (is_cancelled)
        return PXL_JPEG_CANCELLED;
    const pxl_status status = (pxl_status)atomic_load(&job->libjpeg_job->status);
    if (status == PXL_ERROR_MEMORY)
        return PXL_OUT_OF_MEMORY("a JPEG");
    return status == PXL_OK ? PXL_OK
                            : PXL_FAIL(status, "libjpeg could not encode the image: %s",
                                       job->libjpeg_job->message);
}

static void release(pxl_jpeg_job *job)
{
    pxl_libjpeg_job *state = job->libjpeg_job;
    if (!state)
        return;
    join(job, true);
    for (size_t i = 0; i < state->file_count; i++)
        free(state->files[i].data);
    free(state->files);
    free(state);
    job->libjpeg_job = NULL;
}

const pxl_jpeg_engine pxl_libjpeg_engine = {start, NULL, finish, release};
