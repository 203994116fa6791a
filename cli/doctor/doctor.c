/* pixlane doctor: runs each check, and prints what it finds as it goes. */
#include "commands.h"

#include "doctor/checks.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#define USUAL_PATIENCE 20.0

static const char *const verdict_names[] = {"ok", "absent", "problem"};

/* Names of drivers and files may hold line breaks and terminal escapes. */
static void print_line(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' ? '?' : *text);
    putchar('\n');
}

static void print_finding(const finding *found)
{
    printf("%-8s %s: ", verdict_names[found->verdict], found->check);
    print_line(found->text);
    if (*found->fix) {
        printf("%-8s fix: ", "");
        print_line(found->fix);
    }
}

static void print_finding_json(const finding *found, bool is_first)
{
    printf("%s\n  {\"check\": \"%s\", \"status\": \"%s\", \"message\": ", is_first ? "" : ",",
           found->check, verdict_names[found->verdict]);
    print_json_text(found->text);
    printf(", \"fix\": ");
    if (*found->fix)
        print_json_text(found->fix);
    else
        printf("null");
    printf("}");
}

static void print_new(const examination *self, bool as_json, size_t *printed)
{
    for (; *printed < self->count; ++*printed) {
        if (as_json)
            print_finding_json(&self->findings[*printed], *printed == 0);
        else
            print_finding(&self->findings[*printed]);
    }
}

static int doctor(const arguments *given)
{
    if (given->inputs.count > 0)
        return conclude(WRONG_CALL("'pixlane doctor' does not take '%s', or any other name",
                                   given->inputs.items[0].name));
    const bool as_json = given->global.json;
    examination *self =
        examination_create(given->global.timeout ? given->global.timeout : USUAL_PATIENCE);
    if (!self)
        return conclude(NO_MEMORY());
    printf(as_json ? "{\"version\": \"%s\", \"findings\": [" : "pixlane %s\n", pxl_version());
    check_device_nodes(self, "/dev");
    check_cache(self);
    check_vendor_files(self);
    size_t printed = 0;
    for (size_t i = 0; pxl_backend_name(i); i++) {
        print_new(self, as_json, &printed);
        check_backend(self, pxl_backend_name(i));
    }
    print_new(self, as_json, &printed);
    check_egl(self);
    print_new(self, as_json, &printed);

    size_t problems = 0;
    for (size_t i = 0; i < self->count; i++)
        problems += self->findings[i].verdict == VERDICT_PROBLEM;
    if (as_json)
        printf("\n], \"problems\": %zu}\n", problems);
    else
        printf("%zu problem%s\n", problems, plural(problems));
    examination_free(self);
    return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

const command doctor_command = {
    .name = "doctor",
    .bit = FOR_DOCTOR,
    .run = doctor,
    .usage = "[--json]",
    .summary = "Check drivers, permissions and each device, and say how to fix what is wrong",
    .details = "Each finding is ok, absent (nothing is broken, but the machine might have more)\n"
               "or a problem. The exit status is 1 if there is a problem.\n\n"
               "Example:\n"
               "  pixlane doctor\n",
};
