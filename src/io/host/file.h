#pragma once

/* Small files of /proc and /sys. The supervisor uses this too, so it needs only libc. */

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>

void file_close(const int *fd);
#define auto_fd __attribute__((cleanup(file_close)))
/* Raises the limit on open files as far as it goes. */
void file_allow_many(void);

/* Opens the directory root + path; root is "" for the real machine. -1 on failure. */
int file_open_directory(const char *root, const char *path);
/* Opens a folder whose entries are numbers, such as PIDs. Returns NULL on failure. */
DIR *file_list(int directory, const char *path);
/* Returns the next number. After the last one, or for NULL, it closes the listing and returns
 * -1. */
int file_next_number(DIR *listing);

/* Whether path, from directory, leads to the open file. */
bool file_is_at(int fd, int directory, const char *path);
/* Whether other machines may share its file system. */
bool file_is_remote(int fd);
/* Whether another open file description has a lock of fcntl(2) on it. */
bool file_is_locked(int fd);

/* Reads as much as fits, and ends it with NUL. On failure the text is empty. */
bool file_read(int directory, const char *path, char *text, size_t size);
bool file_write(int directory, const char *path, const char *text);

/* The number that follows key where key starts a line, or NAN. */
double file_value(const char *text, const char *key);
/* Reads a short file for file_value. With "" for key, the number that starts the file. */
double file_read_value(int directory, const char *path, const char *key);
