#include "bench/cameras.h"

#include "base/checked.h"
#include "base/platform.h"
#include "bench/bench.h"
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Long enough for every thread to be waiting at the start. */
#define SECONDS_TO_START 0.02

static pxl_status make_buffer(const rig_plan *plan, pxl_image **memory, pxl_image **buffer)
{
    if (plan->path == PXL_UPLOAD_PINNED)
        return duplicate_image(plan->device, plan->picture, PXL_MEMORY_PINNED, buffer);
    TRY(duplicate_image(NULL, plan->picture, PXL_MEMORY_HOST, memory));
    pxl_image_desc desc = {.struct_size = sizeof desc};
    TRY(pxl_image_describe(*memory, &desc));
    const pxl_lend_options options = {.struct_size = sizeof options,
                                      .path = plan->path == PXL_UPLOAD_REGISTERED ? PXL_UPLOAD_NONE
                                                                                  : plan->path};
    return pxl_image_lend(plan->device, &desc, &options, buffer);
}

static pxl_status equip(camera *self)
{
    const rig_plan *plan = &self->rig->plan;
    for (size_t i = 0; i < plan->buffers; i++)
        TRY(make_buffer(plan, &self->memory[i], &self->buffers[i]));
    self->path = pxl_upload_path_of(self->buffers[0], plan->device, &self->why);
    for (size_t i = 0; i < 2 && plan->download_bytes; i++) {
        const pxl_image_desc desc = {sizeof desc, plan->download_bytes, 1, PXL_FORMAT_GRAY8,
                                     .memory = i ? PXL_MEMORY_DEVICE : PXL_MEMORY_PINNED};
        TRY(pxl_image_create(plan->device, &desc, &self->download[i]));
    }
    if (plan->work != WORK_ENCODE)
        return pxl_uploader_create(plan->device, NULL, &self->uploader);
    const pxl_jpeg_encoder_options options = {.struct_size = sizeof options, .max_in_flight = 1};
    return pxl_jpeg_encoder_create(plan->device, &options, &self->encoder);
}

static bool same_pixels(const pxl_image *first, const pxl_image *second)
{
    pxl_image_desc a = {.struct_size = sizeof a};
    pxl_image_desc b = {.struct_size = sizeof b};
    bool same = pxl_image_describe(first, &a) == PXL_OK && pxl_image_describe(second, &b) == PXL_OK;
    for (unsigned plane = 0; plane < PXL_MAX_PLANES; plane++)
        for (int64_t y = 0; same && y < (int64_t)pxl_format_rows(a.format, plane, a.height); y++)
            same = memcmp((const uint8_t *)a.planes[plane] + y * a.pitches[plane],
                          (const uint8_t *)b.planes[plane] + y * b.pitches[plane],
                          pxl_format_row_bytes(a.format, plane, a.width)) == 0;
    return same;
}

static pxl_status check_arrival(camera *self)
{
    const rig_plan *plan = &self->rig->plan;
    if (self->encoder) {
        pxl_bytes file;
        TRY(pxl_jpeg_encode(self->encoder, self->buffers[0], plan->jpeg, &file));
        self->file_size = file.size;
        return check_against_cpu(plan->picture, plan->jpeg, file);
    }
    pxl_image *arrived;
    pxl_image *back = NULL;
    TRY(pxl_upload(self->uploader, self->buffers[0], NULL, NULL, &arrived));
    pxl_status status = duplicate_image(NULL, arrived, PXL_MEMORY_HOST, &back);
    if (status == PXL_OK && !same_pixels(back, plan->picture))
        status = FAIL(PXL_ERROR_DEVICE, "a frame changed on its way; please report this");
    pxl_image_destroy(&back);
    pxl_image_destroy(&arrived);
    return status;
}

static pxl_status carry_frame(camera *self, const pxl_image *frame)
{
    const rig_plan *plan = &self->rig->plan;
    if (self->encoder) {
        pxl_bytes file;
        TRY(pxl_jpeg_submit(self->encoder, frame, plan->jpeg));
        return pxl_jpeg_receive(self->encoder, &file);
    }
    pxl_image *arrived;
    TRY(pxl_upload(self->uploader, frame, NULL, NULL, &arrived));
    pxl_image_destroy(&arrived);
    if (plan->work == WORK_UPLOAD)
        return pxl_uploader_finish(self->uploader);
    return plan->download_bytes ? pxl_image_copy(self->download[0], self->download[1]) : PXL_OK;
}

static void sleep_until(double time)
{
    const struct timespec until = {(time_t)time, (long)((time - floor(time)) * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0 &&
           pxl_seconds() < time)
        continue;
}

static uint64_t frames_in(const round_plan *round)
{
    return round->frames    ? round->frames
           : round->fps > 0 ? (uint64_t)ceil(round->seconds * round->fps)
                            : UINT64_MAX;
}

/* Live cameras all fire at once, which is the worst case. A frame that is still waiting when the
 * next one is taken is dropped, and latency counts from the moment of taking. */
static pxl_status carry_frames(camera *self)
{
    const rig *all = self->rig;
    const round_plan *round = &all->round;
    const uint64_t count = frames_in(round);
    sleep_until(all->start);
    self->frames = 0;
    for (uint64_t number = 0; number < count; number++) {
        double taken = pxl_seconds();
        if (round->fps > 0) {
            const uint64_t newest = (uint64_t)((taken - all->start) * round->fps);
            const uint64_t dropped = pxl_min(pxl_max(newest, number), count - 1) - number;
            self->drops += dropped;
            number += dropped;
            taken = all->start + (double)number / round->fps;
            sleep_until(taken);
        } else if (!round->frames && number > 0 && taken - all->start > round->seconds) {
            break;
        }
        TRY(carry_frame(self, self->buffers[number % all->plan.buffers]));
        pxl_latencies_add(&self->latencies, pxl_seconds() - taken);
        self->frames++;
    }
    return self->uploader ? pxl_uploader_finish(self->uploader) : PXL_OK;
}

static void *run_camera(void *argument)
{
    camera *self = argument;
    self->status = self->buffers[0] ? carry_frames(self) : equip(self);
    self->end = pxl_seconds();
    snprintf(self->failure, sizeof self->failure, "%s", pxl_last_error());
    return NULL;
}

/* The first time, this equips them. */
static pxl_status run_cameras(rig *self)
{
    size_t started = 0;
    while (started < self->plan.count && pthread_create(&self->cameras[started].thread, NULL,
                                                        run_camera, &self->cameras[started]) == 0)
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(self->cameras[i].thread, NULL);
    for (size_t i = 0; i < started; i++)
        if (self->cameras[i].status != PXL_OK)
            return FAIL(self->cameras[i].status, "stream %zu: %s", i, self->cameras[i].failure);
    return started == self->plan.count ? PXL_OK : FAIL(PXL_ERROR_MEMORY, "cannot start a thread");
}

pxl_status open_rig(rig *self, const rig_plan *plan)
{
    *self = (rig){.plan = *plan, .cameras = calloc(plan->count, sizeof(camera))};
    if (!self->cameras)
        return NO_MEMORY();
    for (size_t i = 0; i < plan->count; i++)
        self->cameras[i].rig = self;
    TRY(run_cameras(self));
    return check_arrival(self->cameras);
}

void close_rig(rig *self)
{
    for (size_t i = 0; self->cameras && i < self->plan.count; i++) {
        camera *each = &self->cameras[i];
        pxl_uploader_destroy(&each->uploader);
        pxl_jpeg_encoder_destroy(&each->encoder);
        pxl_image_destroy(&each->download[0]);
        pxl_image_destroy(&each->download[1]);
        for (size_t j = 0; j < MOST_BUFFERS; j++) {
            pxl_image_destroy(&each->buffers[j]);
            pxl_image_destroy(&each->memory[j]);
        }
    }
    free(self->cameras);
    self->cameras = NULL;
}

pxl_status run_round(rig *self, round_plan round, double *rate)
{
    self->round = round;
    self->start = pxl_seconds() + SECONDS_TO_START;
    TRY(run_cameras(self));
    uint64_t frames = 0;
    /* Live frames are taken at the start of their period, and the last one has its period too. */
    double end = self->start + (round.fps > 0 ? (double)frames_in(&round) / round.fps : 0);
    for (size_t i = 0; i < self->plan.count; i++) {
        frames += self->cameras[i].frames;
        end = fmax(end, self->cameras[i].end);
    }
    *rate = (double)frames / (end - self->start);
    return PXL_OK;
}
