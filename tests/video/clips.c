#include "video/clips.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define WARNINGS_SIZE 4096

/* FFmpeg is not built for ThreadSanitizer, which so misses the atomic counts of its buffers and
 * takes their reuse for a race. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:libavutil.so\nrace:libavcodec.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

const char *clip(const char *name)
{
    char *own = scratch_memory(PATH_MAX);
    assert_true(readlink("/proc/self/exe", own, PATH_MAX - 1) > 0);
    const char *folder = text_of("%.*s/clips", (int)(strrchr(own, '/') - own), own);
    if (access(text_of("%s/made", folder), F_OK) != 0)
        skip();
    return text_of("%s/%s", folder, name);
}

static uint64_t hash_of(const pxl_image *image, pxl_image_desc layout)
{
    pxl_image_desc plain = {sizeof plain, layout.width, layout.height, .format = layout.format};
    pxl_image *copy;
    assert_ok(pxl_image_create(NULL, &plain, &copy));
    assert_ok(pxl_image_copy(copy, image));
    assert_ok(pxl_image_describe(copy, &plain));
    uint64_t hash = 0;
    for (unsigned i = 0; i < pxl_format_describe(plain.format)->plane_count; i++) {
        const size_t size = plain.pitches[i] * pxl_format_rows(plain.format, i, plain.height);
        for (size_t at = 0; at < size; at += sizeof hash) {
            uint64_t word = 0;
            memcpy(&word, (uint8_t *)plain.planes[i] + at,
                   size - at < sizeof word ? size - at : sizeof word);
            hash = ((hash << 5 | hash >> 59) ^ word) * 0x9e3779b97f4a7c15;
        }
    }
    pxl_image_destroy(&copy);
    return hash;
}

static void keep_warning(void *user, pxl_log_level level, const char *message)
{
    char *warnings = user;
    const size_t used = strlen(warnings);
    if (level == PXL_LOG_WARNING)
        snprintf(warnings + used, WARNINGS_SIZE - used, "%s\n", message);
}

static void note_failure(viewing *all, pxl_status status)
{
    all->status = status;
    all->message = text_of("%s", pxl_last_error());
    assert_in_range(++all->failures, 1, 10);
}

viewing watch(const char *name, const pxl_source_options *options)
{
    pxl_source_options own = options ? *options : *SOURCE();
    own.log = keep_warning;
    own.user = scratch_memory(WARNINGS_SIZE);
    viewing all = {.source.struct_size = sizeof all.source,
                   .frames = scratch_memory(MOST_FRAMES * sizeof(seen_frame)),
                   .message = "",
                   .warnings = own.user};
    pxl_source *source;
    pxl_status status = pxl_source_open(name, &own, &source);
    if (status != PXL_OK) {
        note_failure(&all, status);
        return all;
    }
    assert_ok(pxl_source_describe(source, &all.source));
    for (pxl_frame *frame; (status = pxl_source_read(source, &frame)) != PXL_END;) {
        if (status != PXL_OK) {
            note_failure(&all, status);
            continue;
        }
        assert_in_range(all.count, 0, MOST_FRAMES - 1);
        seen_frame *seen = &all.frames[all.count++];
        seen->info.struct_size = sizeof seen->info;
        seen->layout.struct_size = sizeof seen->layout;
        assert_ok(pxl_frame_describe(frame, &seen->info));
        assert_ok(pxl_image_describe(pxl_frame_image(frame, 0), &seen->layout));
        seen->hash = hash_of(pxl_frame_image(frame, 0), seen->layout);
        pxl_frame_release(&frame);
    }
    pxl_source_close(&source);
    return all;
}

viewing watch_whole(const char *name, const pxl_source_options *options)
{
    const viewing all = watch(name, options);
    if (all.failures > 0)
        fail_msg("%s", all.message);
    return all;
}

void assert_same_frames(const seen_frame *got, const seen_frame *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (got[i].hash != expected[i].hash)
            fail_msg("frame %d differs from frame %d", (int)got[i].info.number,
                     (int)expected[i].info.number);
}

size_t count_frames(const char *path)
{
    require_program("ffprobe");
    const char *line = text_of("ffprobe -v quiet -select_streams V:0 -count_frames -show_entries "
                               "stream=nb_read_frames -of csv=p=0 '%s'",
                               path);
    return strtoul(succeeded(shell(line)).printed, NULL, 10);
}
