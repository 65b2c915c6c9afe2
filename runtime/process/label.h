/* AppArmor profiles and SELinux labels. */
#pragma once

#include "runtime/process/launch.h"

/* In the parent: refuses a label that the host would not enforce. */
int label_check(const struct launch *launch);

/*
 * For the host's root, who needs no profile of ours. The engines' profiles take signals only from what is
 * unconfined, and a container without one should not inherit our right to user namespaces.
 */
int label_leave_profile(void);

/*
 * After a failure with a new user namespace: if AppArmor restricts those and PROGRAM has no profile, as on
 * Ubuntu 24.04, adds the fix to the error and returns true.
 */
bool label_advise_profile(const char *program);

/* In the child: labels the keyrings that it makes from now on, */
int label_keyrings(struct launch *launch);
/* and the programs that it executes. */
int label_programs(struct launch *launch);
