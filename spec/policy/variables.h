/* The variables that both scrubbing and a task's init must know. */
#pragma once

/* What was taken out of the task. */
#define SCRUBBED_VARIABLE "AGENT_RUNC_SCRUBBED"

/* For init alone: the files that show a placeholder, listed in the same way. */
#define PLACEHOLDER_FILES_VARIABLE "AGENT_RUNC_PLACEHOLDER_FILES"

/* For init alone. A config that has it gets a job's socket, and the descriptor's number as the value. */
#define JOB_VARIABLE "_AGENT_RUNC_JOB"
