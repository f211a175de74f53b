/* Finds the output of `perf stat` in a file, among whatever else was pasted with it. */
#ifndef STALLTOP_CMD_EXPLAIN_FILE_H
#define STALLTOP_CMD_EXPLAIN_FILE_H

#include "sums.h"

struct perf_file {
	struct perf_sums sums;
	const char *heading; /* What follows "stats for ". In the text that was read, or NULL. */
	struct value elapsed, user, sys;
	bool has_more_reports;
};

/* A message in `err` starts with "LINE: ". Clear `file->sums` even if this fails. */
int perf_file_read(struct perf_file *file, char *text, struct error *err);

#endif
