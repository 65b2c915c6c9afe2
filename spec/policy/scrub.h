/* What a policy takes out of a task's environment and leaves in its files. Deciding only. */
#pragma once

#include "spec/policy/policy.h"
#include "spec/policy/variables.h"

/* Something that the task does not get. It never holds a value. */
struct removal {
	const char *kind; /* "variable", "mount" or "file" */
	const char *name; /* of the variable, or the path in the container */
	const char *reason;
};

typedef VECTOR(struct removal) removals;

/* A gap is a place where scrubbing may have missed something. It is listed as a removal of these kinds. */
#define GAP_UNMATCHED "unmatched"
#define GAP_UNSEARCHED "unsearched"

struct scrubbed_environment {
	strings kept;
	strings secret_files; /* the paths that removed variables, such as KUBECONFIG, pointed to */
};

struct scrubbed_environment scrub_environment(const struct policy *policy, const strings *environment,
                                              removals *removed);

bool scrub_keeps_path(const struct policy *policy, const char *path);
bool scrub_keeps_below(const struct policy *policy, const char *directory);

/* The value of SCRUBBED_VARIABLE. */
char *removals_summary(const removals *removed);
struct json *removals_to_json(const removals *removed);
removals removals_from_json(const struct json *array);
