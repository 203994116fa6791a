/* Which mode to ask for. A USB camera often has a size at 5 fps as YUYV and at 30 as MJPEG, so
 * format, size and rate are chosen together. */
#include "io/camera/modes.h"

#include "base/checked.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* Without a wish, a faster mode is no better than one with this rate. */
#define SMOOTH_RATE 30

/* What is held against a mode, the gravest first. */
enum {
    WRONG_SIZE,
    TOO_SLOW,
    NO_COLOR,
    OTHER_FORMAT,
    TOO_FAST,
    FAULT_COUNT
};

typedef struct candidate {
    uint32_t code;
    uint64_t width;
    uint64_t height;
    double frame_rate; /* 0 if the driver does not say */
    double faults[FAULT_COUNT];
} candidate;

typedef struct search {
    pxl_mode_wish wish; /* with a size and a rate */
    uint32_t present_code;
    candidate best;
    char readable[256]; /* the names of the formats seen, each after ", " */
    char unreadable[64];
} search;

static bool has_wished_format(const pxl_mode_wish *wish, const pxl_camera_mode *mode)
{
    if (wish->mjpeg)
        return mode->mjpeg;
    return wish->format ? mode->format == wish->format : pxl_mode_name(mode) != NULL;
}

static bool falls_short(double rate, double wished)
{
    return rate > 0 && rate < wished * (1 - PXL_RATE_TOLERANCE);
}

static uint64_t nearest(uint64_t wished, uint64_t least, uint64_t most)
{
    return most ? pxl_min(pxl_max(wished, least), most) : wished;
}

static candidate judge(const search *self, uint32_t code, const pxl_camera_mode *mode)
{
    const pxl_mode_wish *wish = &self->wish;
    candidate made = {.code = code,
                      .width = nearest(wish->width, mode->min_width, mode->width),
                      .height = nearest(wish->height, mode->min_height, mode->height),
                      .frame_rate =
                          fmin(fmax(wish->frame_rate, mode->min_frame_rate), mode->frame_rate)};
    made.faults[WRONG_SIZE] = fabs((double)made.width - (double)wish->width) +
                              fabs((double)made.height - (double)wish->height);
    if (falls_short(made.frame_rate, wish->frame_rate))
        made.faults[TOO_SLOW] = wish->frame_rate - made.frame_rate;
    made.faults[OTHER_FORMAT] = code != self->present_code;
    made.faults[NO_COLOR] = code != self->present_code && mode->format &&
                            pxl_format_describe(mode->format)->model == PXL_MODEL_GRAY;
    made.faults[TOO_FAST] = fabs(made.frame_rate - wish->frame_rate);
    return made;
}

static bool is_better(const candidate *one, const candidate *other)
{
    for (unsigned i = 0; i < FAULT_COUNT; i++)
        if (one->faults[i] != other->faults[i])
            return one->faults[i] < other->faults[i];
    return false;
}

static void list_once(char *names, size_t capacity, const char *name)
{
    const size_t length = strlen(name);
    for (const char *next = names; (next = strchr(next, ' ')); next++)
        if (strncmp(next + 1, name, length) == 0 && (!next[1 + length] || next[1 + length] == ','))
            return;
    if (strlen(names) + length + 2 < capacity)
        pxl_append(names, capacity, ", %s", name);
}

static pxl_status consider(void *user, uint32_t code, const pxl_camera_mode *mode)
{
    search *self = user;
    if (pxl_mode_name(mode))
        list_once(self->readable, sizeof self->readable, pxl_mode_name(mode));
    else
        list_once(self->unreadable, sizeof self->unreadable, mode->code);
    if (!has_wished_format(&self->wish, mode))
        return PXL_OK;
    const candidate next = judge(self, code, mode);
    if (!self->best.code || is_better(&next, &self->best))
        self->best = next;
    return PXL_OK;
}

static pxl_status refuse(const search *self)
{
    const pxl_camera_mode wished = {.format = self->wish.format, .mjpeg = self->wish.mjpeg};
    if (*self->readable)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "it does not offer %s; give --format one of %s",
                        pxl_mode_name(&wished), self->readable + 2);
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "it offers no format that pixlane reads (it has %s); pipe it in with: ffmpeg "
                    "-i DEVICE -f yuv4mpegpipe - | pixlane run - ...",
                    *self->unreadable ? self->unreadable + 2 : "none");
}

static bool suits(const pxl_camera_mode *mode, const pxl_mode_wish *wish)
{
    return has_wished_format(wish, mode) &&
           (!wish->width || (wish->width == mode->width && wish->height == mode->height)) &&
           (wish->frame_rate == 0 ||
            fabs(mode->frame_rate - wish->frame_rate) <= wish->frame_rate * PXL_RATE_TOLERANCE);
}

static pxl_status change(const pxl_node *node, const pxl_mode_wish *wish, pxl_setting *setting)
{
    search self = {.wish = *wish, .present_code = setting->code};
    if (!wish->width) {
        self.wish.width = setting->mode.width;
        self.wish.height = setting->mode.height;
    }
    if (wish->frame_rate == 0)
        self.wish.frame_rate = SMOOTH_RATE;
    PXL_TRY(pxl_modes_visit(node, consider, &self));
    const candidate *best = &self.best;
    if (!best->code)
        return refuse(&self);
    if (best->code != setting->code || best->width != setting->mode.width ||
        best->height != setting->mode.height)
        PXL_TRY(pxl_setting_ask_format(node, best->code, best->width, best->height));
    if (best->frame_rate > 0 || wish->frame_rate > 0)
        PXL_TRY(
            pxl_setting_ask_rate(node, best->frame_rate > 0 ? best->frame_rate : wish->frame_rate));
    return pxl_setting_read(node, setting);
}

pxl_status pxl_modes_choose(const pxl_node *node, const pxl_mode_wish *wish, pxl_setting *setting)
{
    PXL_TRY(pxl_setting_read(node, setting));
    if (!suits(&setting->mode, wish))
        PXL_TRY(change(node, wish, setting));
    return pxl_setting_check(setting);
}
