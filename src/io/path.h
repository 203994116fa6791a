/* Taking paths apart. */
#ifndef PXL_IO_PATH_H
#define PXL_IO_PATH_H

#include <pixlane/status.h>

#define PXL_PATH_SIZE 4096
#define PXL_NAME_SIZE 256

/* What {name} and {dir} stand for. */
typedef struct pxl_origin {
    char name[PXL_NAME_SIZE];
    char folder[PXL_NAME_SIZE];
} pxl_origin;

/* What follows the last slash. */
const char *pxl_path_base(const char *path);

/* What follows the base's last dot, or "". */
const char *pxl_path_extension(const char *path);

/* What precedes the base, or ".". */
void pxl_path_parent(const char *path, char parent[PXL_PATH_SIZE]);

bool pxl_path_is_folder(const char *path);

/* Whether it is a network address of a kind that we read. */
bool pxl_is_address(const char *name);

/* Whether `word` is among the space-separated `words`, in any letter case. */
bool pxl_word_in(const char *word, const char *words);

/* The length of the "%d" or "%04d" that `text` begins with, or 0. `digits` is its width. */
size_t pxl_counter_length(const char *text, unsigned *digits);

void pxl_origin_of_file(const char *path, pxl_origin *origin);
void pxl_origin_of_folder(const char *path, pxl_origin *origin);

/* Named after its path, or else its host, and never after a password or a query. */
void pxl_origin_of_address(const char *address, pxl_origin *origin);

/* The system's words for an errno value. They last until this thread's next call. */
const char *pxl_system_reason(int error);

#endif
