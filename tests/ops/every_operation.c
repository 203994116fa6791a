/* Every operation, on every sample type, with random options and sizes. The CPU's untiled result is
 * the reference for the device under test, whole and in tiles, from and to any kind of memory. */
#include "base/checked.h"
#include "ops/placed.h"
#include "ops/random_step.h"

#include <stdio.h>

#define MOST_OUTPUT_PIXELS 400000
#define MOST_DRAWS 60

typedef struct trial {
    char steps[3 * STEP_TEXT_SIZE];
    char label[4 * STEP_TEXT_SIZE];
    volume input;
    volume other;
    bool keep_alpha;
    volume expected; /* or the table */
    pxl_table *table;
} trial;

static uint64_t draw_side(uint64_t *seed, uint32_t usual)
{
    const uint32_t way = random_below(seed, 8);
    return way == 0   ? 1
           : way == 1 ? 16 * (1 + random_below(seed, usual / 16 + 1))
                      : 1 + random_below(seed, usual);
}

static pxl_image_desc draw_desc(pxl_sample_type type, uint64_t *seed)
{
    /* Flat ones are large enough for several of a GPU's groups. */
    const bool is_stack = random_below(seed, 2);
    pxl_image_desc desc = {
        .format = pxl_format_of(random_below(seed, 6) ? 1 : 2 + random_below(seed, 3), type)};
    desc.width = draw_side(seed, is_stack ? 80 : 330);
    desc.height = draw_side(seed, is_stack ? 24 : 90);
    desc.depth = is_stack ? draw_side(seed, 14) : 1;
    return desc;
}

static volume draw_volume(pxl_image_desc desc, uint64_t *seed)
{
    const volume_content content = VOLUME_NOISE + random_below(seed, 3);
    desc.kind = content == VOLUME_BLOBS ? random_below(seed, 3) : PXL_KIND_INTENSITY;
    return volume_make(desc, content, random_next(seed));
}

static void draw_images(trial *self, pxl_image_desc desc, bool is_kernel, uint64_t *seed)
{
    self->input = draw_volume(desc, seed);
    desc.format = pxl_format_of(1, PXL_SAMPLE_U8 + random_below(seed, PXL_SAMPLE_F32));
    if (is_kernel) {
        desc.width = 1 + random_below(seed, 7);
        desc.height = 1 + random_below(seed, 5);
        desc.depth = desc.depth > 1 ? 1 + random_below(seed, 3) : 1;
    }
    self->other = draw_volume(desc, seed);
    self->keep_alpha = random_below(seed, 2);
    snprintf(self->label, sizeof self->label, "%s on %ux%ux%u %s", self->steps,
             (unsigned)self->input.desc.width, (unsigned)self->input.desc.height,
             (unsigned)self->input.desc.depth, pxl_format_describe(self->input.desc.format)->name);
}

static run_options options_of(const trial *self)
{
    return (run_options){.keep_alpha = self->keep_alpha, .other = &self->other};
}

/* False if the steps are refused, as they should be where their options do not suit the image. */
static bool find_expected(trial *self)
{
    run_options options = options_of(self);
    options.device = reference_cpu();
    pxl_image_desc desc;
    const pxl_status status = describe_steps(self->steps, &self->input, options, &desc);
    if (status != PXL_OK && status != PXL_ERROR_ARGUMENT && status != PXL_ERROR_UNSUPPORTED)
        FAIL("%s: %s", self->label, pxl_last_error());
    if (status != PXL_OK || desc.width * desc.height * desc.depth > MOST_OUTPUT_PIXELS)
        return false;
    /* Some can only be refused by their samples, such as labels below 0. */
    const pxl_status ran = try_steps(self->steps, &self->input, options);
    if (ran == PXL_ERROR_ARGUMENT || ran == PXL_ERROR_DATA)
        return false;
    if (desc.format)
        self->expected = volume_run(self->steps, &self->input, options);
    else
        self->table = table_run(self->steps, &self->input, options);
    return true;
}

/* A run on other pixels comes first, so that the pipeline's memory is not fresh. */
static pxl_status run_soiled(const trial *self, pxl_pipeline *pipeline, const pxl_image *input,
                             pxl_image *output)
{
    pxl_image_desc desc = self->input.desc;
    desc.planes[0] = NULL;
    volume decoy = volume_make(desc, VOLUME_EXTREMES, 1);
    pxl_image *discarded = NULL;
    pxl_pipeline_run(pipeline, decoy.image, &discarded, 1);
    pxl_image_destroy(&discarded);
    volume_free(&decoy);
    return pxl_pipeline_run(pipeline, input, &output, 1);
}

static pxl_status check_placed(const trial *self, run_options options, uint64_t *seed)
{
    placed input;
    placed output = {0};
    const placement places[2] = {random_below(seed, PLACEMENTS), random_below(seed, PLACEMENTS)};
    char label[sizeof self->label + 100];
    snprintf(label, sizeof label, "%s, from %d to %d, in %zu bytes", self->label, places[0],
             places[1], (size_t)options.memory_limit);
    place(&input, self->input.desc, places[0]);
    assert_ok(pxl_image_copy(input.image, self->input.image));
    if (!self->table)
        place(&output, self->expected.desc, places[1]);
    pxl_pipeline *pipeline = pipeline_of(self->steps, options);
    const pxl_status status = options.memory_limit
                                  ? pxl_pipeline_run(pipeline, input.image, &output.image, 1)
                                  : run_soiled(self, pipeline, input.image, output.image);
    if (status != PXL_OK && (status != PXL_ERROR_MEMORY || !options.memory_limit))
        FAIL("%s: %s", label, pxl_last_error());
    volume got = output.image ? unplace(&output) : (volume){0};
    pxl_table *table = NULL;
    if (status == PXL_OK && self->table) {
        assert_ok(pxl_pipeline_take_table(pipeline, 0, &table));
        assert_same_tables(table, self->table, label);
    } else if (status == PXL_OK) {
        assert_same_volumes(&got, &self->expected, label);
    }
    volume unchanged = unplace(&input);
    assert_same_volumes(&unchanged, &self->input, label);
    volume_free(&unchanged);
    volume_free(&got);
    pxl_table_destroy(&table);
    pxl_pipeline_destroy(&pipeline);
    return status;
}

/* Starts from a small part of the image, and goes up until the steps fit. */
static void check_in_tiles(const trial *self, uint64_t *seed)
{
    run_options options = options_of(self);
    options.gpu_kernels = random_below(seed, 2);
    options.memory_limit = 1 + self->input.bytes / 8 + random_below(seed, self->input.bytes);
    const uint64_t spare = options.memory_limit;
    const uint64_t placing = random_next(seed);
    while (check_placed(self, options, &(uint64_t){placing}) != PXL_OK) {
        const uint64_t named = least_memory_in(pxl_last_error());
        if (named <= options.memory_limit)
            FAIL("%s in %zu bytes: %s", self->label, (size_t)options.memory_limit,
                 pxl_last_error());
        options.memory_limit =
            strstr(pxl_last_error(), "to be sure") ? 3 * options.memory_limit : named + spare;
    }
}

/* Returns whether the steps were taken. */
static bool run_trial(trial *self, uint64_t *seed)
{
    const bool is_taken = find_expected(self);
    if (is_taken) {
        run_options options = options_of(self);
        options.gpu_kernels = true;
        check_placed(self, options, seed);
        check_in_tiles(self, seed);
    }
    volume_free(&self->input);
    volume_free(&self->other);
    volume_free(&self->expected);
    pxl_table_destroy(&self->table);
    return is_taken;
}

static bool try_random_case(size_t operation, pxl_sample_type type, uint64_t *seed)
{
    for (unsigned draw = 0; draw < MOST_DRAWS; draw++) {
        trial own = {0};
        bool is_kernel;
        draw_step(operation, seed, own.steps, &is_kernel);
        draw_images(&own, draw_desc(type, seed), is_kernel, seed);
        if (run_trial(&own, seed))
            return true;
    }
    return false;
}

static uint64_t seed_of(const char *name)
{
    const char *chosen = getenv("PIXLANE_TEST_SEED");
    uint64_t seed = chosen ? strtoull(chosen, NULL, 10) : 0;
    for (; *name; name++)
        seed = seed * 31 + (uint8_t)*name;
    return seed;
}

static void devices_and_tiles_agree(void **state)
{
    const pxl_operation_info *about = *state;
    size_t operation;
    assert_ok(pxl_operation_find(about->name, &operation));
    uint64_t seed = seed_of(about->name);
    unsigned taken = 0;
    const unsigned count = effort(3 * PXL_SAMPLE_F32);
    const unsigned first = random_below(&seed, PXL_SAMPLE_I32);
    for (unsigned i = 0; i < count; i++)
        taken += try_random_case(operation, PXL_SAMPLE_U8 + (first + i) % PXL_SAMPLE_F32, &seed);
    /* Steps for labels refuse floats. */
    assert_true(taken >= count - (count + 4) / PXL_SAMPLE_F32);
}

static size_t count_operations(void)
{
    size_t count = 0;
    while (pxl_operation_describe(
               count, &(pxl_operation_info){.struct_size = sizeof(pxl_operation_info)}) == PXL_OK)
        count++;
    return count;
}

/* Shared results, regions that lie far apart, and passes between stores. */
TEST(random_chains_agree)
{
    static const char *const joins[] = {"", "", " maximum-with:@input", " subtract:@input"};
    uint64_t seed = seed_of("chains");
    for (unsigned taken = 0; taken < effort(120);) {
        trial own = {0};
        bool any_kernel = false;
        for (unsigned i = 0; i < 3; i++) {
            char step[STEP_TEXT_SIZE];
            bool is_kernel;
            draw_step(random_below(&seed, count_operations()), &seed, step, &is_kernel);
            any_kernel |= is_kernel;
            const size_t used = strlen(own.steps);
            snprintf(own.steps + used, sizeof own.steps - used, "%s%.400s%s", i ? " " : "", step,
                     joins[random_below(&seed, PXL_COUNT(joins))]);
        }
        pxl_image_desc desc = draw_desc(PXL_SAMPLE_U8 + random_below(&seed, PXL_SAMPLE_F32), &seed);
        desc.width = pxl_min(desc.width, 96);
        desc.height =
            random_below(&seed, 2) && desc.depth == 1 ? desc.width : pxl_min(desc.height, 40);
        draw_images(&own, desc, any_kernel, &seed);
        taken += run_trial(&own, &seed);
    }
}

TEST(every_example_is_taken)
{
    pxl_operation_info about = {.struct_size = sizeof about};
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 32, 32, 8), VOLUME_BLOBS, 1);
    for (size_t i = 0; pxl_operation_describe(i, &about) == PXL_OK; i++) {
        assert_int_equal(strncmp(about.example, about.name, strlen(about.name)), 0);
        pxl_pipeline *pipeline = pipeline_of(about.example, (run_options){0});
        const char *name;
        for (size_t n = 0; (name = pxl_pipeline_wanted_image(pipeline, n)); n++)
            assert_ok(pxl_pipeline_set_image(pipeline, name, input.image));
        pxl_image_desc desc = {.struct_size = sizeof desc};
        if (pxl_pipeline_describe_output(pipeline, input.image, 0, &desc) != PXL_OK)
            FAIL("%s: %s", about.example, pxl_last_error());
        assert_int_equal(desc.format == PXL_FORMAT_NONE, about.gives_table);
        pxl_pipeline_destroy(&pipeline);
    }
    volume_free(&input);
}

int main(int argc, char **argv)
{
    (void)argc;
    const size_t count = count_operations();
    pxl_operation_info *abouts = allocate_or_fail(count * sizeof *abouts);
    struct CMUnitTest *tests = allocate_or_fail((count + 2) * sizeof *tests);
    for (size_t i = 0; i < count; i++) {
        abouts[i].struct_size = sizeof abouts[i];
        pxl_operation_describe(i, &abouts[i]);
        tests[i] =
            (struct CMUnitTest){abouts[i].name, devices_and_tiles_agree, NULL, NULL, &abouts[i]};
    }
    tests[count] = (struct CMUnitTest)cmocka_unit_test(every_example_is_taken);
    tests[count + 1] = (struct CMUnitTest)cmocka_unit_test(random_chains_agree);
    const int status = run_tests_on_target(tests, count + 2, false, argv);
    free(tests);
    free(abouts);
    return status;
}
