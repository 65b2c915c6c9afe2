/* Running another program to its end. */
#pragma once

#include "base/file.h"

struct spawn {
	const char *path; /* NULL: look args[0] up in PATH */
	strings args;
	const strings *environment; /* NULL: ours */
	const char *directory; /* NULL: ours */
	const char *input;
	unsigned timeout_seconds; /* 0: none */
	struct bytes *output; /* if set, it gets standard output, and no error quotes that */
};

/* Fails unless the program exits with 0, and then quotes the end of what it printed. */
int spawn_and_wait(const struct spawn *spawn);

/* 0 if PATH is a file that we may execute, or else the errno value that execve would give. */
int program_obstacle(const char *path);
/* Each program called NAME in the absolute directories of SEARCH_PATH, in its order. */
strings programs_named(const char *name, const char *search_path);

/* Unblocks every signal and restores its default action, as a new program expects. */
void signals_reset(void);
