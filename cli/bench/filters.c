/* pixlane bench filters: which cases are timed, and their table. */
#include "bench/bench.h"

#include "base/checked.h"
#include "base/text.h"
#include "bench/trial.h"
#include "drivers.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

/* On a CPU, the standard sizes are this many times smaller along each axis. */
#define CPU_SHRINK 4
#define F32 PXL_FORMAT_GRAY_F32
#define U16 PXL_FORMAT_GRAY16

static const uint64_t usual_image[3] = {8192, 8192, 1};
static const uint64_t usual_stack[3] = {1024, 1024, 256};
static const uint64_t small_image[3] = {4096, 4096, 1};
static const uint64_t small_stack[3] = {512, 512, 128};

static const struct standard {
    const char *name;
    const char *step;
    const uint64_t *size;
    pxl_format format;
    pxl_memory memory;
    unsigned parts; /* the memory limit is the image's bytes over this */
} standards[] = {
    {"gaussian-2", "gaussian:2", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"gaussian-8", "gaussian:8", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"median-3", "median:1", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"median-7", "median:3", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"maximum-31", "maximum:15", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-5", "mean:2", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-101", "mean:50", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-401", "mean:200", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-2001", "mean:1000", usual_image, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-5-f32", "mean:2", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"mean-101-f32", "mean:50", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"mean-401-f32", "mean:200", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"mean-2001-f32", "mean:1000", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"label", "label", usual_image, F32, PXL_MEMORY_DEVICE, 0},
    {"voronoi-otsu", "voronoi-otsu", small_image, F32, PXL_MEMORY_DEVICE, 0},
    {"gaussian-2-3d", "gaussian:2", usual_stack, F32, PXL_MEMORY_DEVICE, 0},
    {"gaussian-8-3d", "gaussian:8", usual_stack, F32, PXL_MEMORY_DEVICE, 0},
    {"median-3-3d", "median:1", usual_stack, U16, PXL_MEMORY_DEVICE, 0},
    {"maximum-31-3d", "maximum:15", usual_stack, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-101-3d", "mean:50", usual_stack, U16, PXL_MEMORY_DEVICE, 0},
    {"mean-101-f32-3d", "mean:50", usual_stack, F32, PXL_MEMORY_DEVICE, 0},
    {"label-3d", "label", usual_stack, F32, PXL_MEMORY_DEVICE, 0},
    {"voronoi-otsu-3d", "voronoi-otsu", small_stack, F32, PXL_MEMORY_DEVICE, 0},
    {"host-to-host", "gaussian:2", usual_image, F32, PXL_MEMORY_HOST, 0},
    {"host-to-host-eighth", "gaussian:2", usual_image, F32, PXL_MEMORY_HOST, 8},
};

/* The steps for which noise would be no fair input. */
static const char *const steps_that_want[] = {
    [PICTURE_SPOTS] = " voronoi-otsu maxima watershed ",
    [PICTURE_MASK] = " and or xor not erode dilate fill-holes distance label ",
    [PICTURE_LABELS] = " voronoi dilate-labels erode-labels label-edges remove-edge-labels "
                       "filter-labels relabel measure paint overlay colorize ",
};

typedef struct bench {
    const arguments *given;
    pxl_device *device;
    pxl_device_info info;
    size_t printed;
    size_t failed;
} bench;

static picture picture_for(const char *step)
{
    char name[64];
    snprintf(name, sizeof name, " %.*s ", (int)strcspn(step, ":"), step);
    for (picture each = PICTURE_SPOTS; each < PXL_COUNT(steps_that_want); each++)
        if (strstr(steps_that_want[each], name))
            return each;
    return PICTURE_NOISE;
}

static trial plan_trial(const bench *self, const char *name, const char *const *steps, size_t count,
                        const uint64_t size[3])
{
    const settings *given = &self->given->global;
    const uint64_t shrink = self->info.type == PXL_DEVICE_CPU ? CPU_SHRINK : 1;
    const bool is_sized = given->source.width != 0;
    const pxl_image_desc desc = {
        .struct_size = sizeof desc,
        .width = is_sized ? given->source.width : size[0] / shrink,
        .height = is_sized ? given->source.height : size[1] / shrink,
        .depth = pxl_max(is_sized ? given->depth : size[2] / shrink, 1),
        .format = given->source.format ? given->source.format : F32,
        .matrix = given->source.matrix,
        .range = source_options_of(given).range,
        .memory = PXL_MEMORY_DEVICE,
    };
    return (trial){
        name, steps, count, picture_for(steps[0]), desc, given->memory, given->source.max_frames};
}

static void print_head(const bench *self)
{
    if (self->given->global.json) {
        printf("{\"device\": \"%s\", \"device_name\": ", self->info.id);
        print_json_text(self->info.name);
        printf(", \"results\": [");
    } else {
        printf("%s (%s)\n\n%-28s %-15s %-11s %10s %9s %7s\n", self->info.id, self->info.name,
               "case", "size", "format", "ms", "copy ms", "copies");
    }
}

static void print_text(const trial *plan, const trial_result *result)
{
    char size[64] = "";
    pxl_append(size, sizeof size, "%" PRIu64 "x%" PRIu64, plan->desc.width, plan->desc.height);
    if (plan->desc.depth > 1)
        pxl_append(size, sizeof size, "x%" PRIu64, plan->desc.depth);
    printf("%-28s %-15s %-11s %10.3f %9.3f %7.2f\n", plan->name, size,
           pxl_format_describe(result->format)->name, result->seconds * 1000,
           result->copy_seconds * 1000, result->seconds / result->copy_seconds);
}

/* Without a result, it gives the latest error. */
static void print_json(const bench *self, const trial *plan, const trial_result *result)
{
    printf("%s\n  {\"case\": ", self->printed ? "," : "");
    print_json_text(plan->name);
    printf(", \"width\": %" PRIu64 ", \"height\": %" PRIu64 ", \"depth\": %" PRIu64 ", ",
           plan->desc.width, plan->desc.height, plan->desc.depth);
    if (result) {
        printf("\"pixel_format\": \"%s\", \"ms\": %.5f, \"copy_ms\": %.5f",
               pxl_format_describe(result->format)->name, result->seconds * 1000,
               result->copy_seconds * 1000);
    } else {
        printf("\"error\": ");
        print_json_text(pxl_last_error());
    }
    printf("}");
}

/* A case that fails does not stop the others. */
static void time_case(bench *self, const trial *plan)
{
    trial_result result;
    const bool is_timed = run_trial(self->device, plan, &result) == PXL_OK;
    if (self->given->global.json)
        print_json(self, plan, is_timed ? &result : NULL);
    else if (is_timed)
        print_text(plan, &result);
    fflush(stdout);
    if (!is_timed)
        report("%s: %s", plan->name, pxl_last_error());
    self->printed++;
    self->failed += !is_timed;
}

static void time_standards(bench *self, const char *part)
{
    const settings *given = &self->given->global;
    for (const struct standard *each = standards; each < standards + PXL_COUNT(standards); each++) {
        const bool is_stack = each->size[2] > 1;
        if (!strstr(each->name, part) || (is_stack && given->source.width && !given->depth))
            continue;
        trial plan = plan_trial(self, each->name, &each->step, 1, each->size);
        plan.desc.depth = is_stack ? plan.desc.depth : 1;
        plan.desc.format = given->source.format ? given->source.format : each->format;
        plan.desc.memory = each->memory;
        if (each->parts)
            plan.memory_limit = slice_bytes(&plan.desc) / each->parts;
        time_case(self, &plan);
    }
}

static void time_steps(bench *self, const char *const *steps, size_t count)
{
    char name[256] = "";
    for (size_t i = 0; i < count; i++)
        pxl_append(name, sizeof name, "%s%s", i ? " " : "", steps[i]);
    const trial plan = plan_trial(self, name, steps, count, usual_image);
    time_case(self, &plan);
}

static pxl_status check_steps(const char *const *steps, size_t count)
{
    pxl_pipeline *pipeline = NULL;
    const pxl_status status = open_steps(NULL, steps, count, 0, &pipeline);
    pxl_pipeline_destroy(&pipeline);
    return status;
}

static bool names_a_standard(const char *word)
{
    for (size_t i = 0; i < PXL_COUNT(standards); i++)
        if (strstr(standards[i].name, word))
            return true;
    return false;
}

static pxl_status check_call(const arguments *given)
{
    const settings *global = &given->global;
    if (global->source.stride || global->source.mjpeg || global->jpeg.quality ||
        global->jpeg.subsampling || global->jpeg.optimize || global->jpeg.restart_interval)
        return WRONG_CALL("'pixlane bench filters' takes neither --stride nor options for JPEG");
    for (size_t i = 1; i < given->inputs.count; i++) {
        const char *word = given->inputs.items[i].name;
        if (!names_a_standard(word) && check_steps(&word, 1) != PXL_OK)
            return WRONG_CALL("no case is named like '%s', and as a step: %s", word,
                              pxl_last_error());
    }
    return given->step_count ? check_steps(given->steps, given->step_count) : PXL_OK;
}

pxl_status bench_filters(const arguments *given)
{
    bench self = {given, .info.struct_size = sizeof self.info};
    TRY(check_call(given));
    TRY(open_device(given->global.device, 0, false, &self.device));
    pxl_device_describe(self.device, &self.info);
    print_head(&self);
    for (size_t i = 1; i < given->inputs.count; i++) {
        const char *word = given->inputs.items[i].name;
        if (names_a_standard(word))
            time_standards(&self, word);
        else
            time_steps(&self, &word, 1);
    }
    if (given->step_count)
        time_steps(&self, given->steps, given->step_count);
    else if (given->inputs.count == 1)
        time_standards(&self, "");
    if (given->global.json)
        printf("\n]}\n");
    pxl_device_close(&self.device);
    if (self.printed == 0)
        return WRONG_CALL("those cases are stacks, so --size needs a depth, as in 256x256x64");
    return self.failed ? FAIL(PXL_ERROR_DEVICE, "%zu of %zu cases could not be timed", self.failed,
                              self.printed)
                       : PXL_OK;
}
