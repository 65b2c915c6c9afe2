/* Processes by descriptor, so that a reused pid is never signalled. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/compat.h"
#include "base/vector.h"

/* The fields of /proc/PID/stat from the third on, at the indexes that proc(5) gives them. */
int process_stat(pid_t pid, strings *ret);

/* In clock ticks since boot; with the pid it names a process for good. */
int process_start_time(pid_t pid, uint64_t *ret);

/* A pidfd for the process, or the error code ESRCH if it has ended, even if nobody has reaped it. */
int pidfd_open_checked(pid_t pid, uint64_t start_time);

/* A process that has already ended is no failure. */
int pidfd_kill(int pidfd, int signal);

/* 1 once the process has ended, 0 if TIMEOUT_MS passed first; -1 waits for ever. */
int pidfd_wait(int pidfd, int timeout_ms);

/* Reaps a child, and returns its status as a shell reports it: the exit code, or 128 + the signal. */
int pidfd_reap(int pidfd);
