/* Keeps git working where files of a repository are masked. */
#pragma once

/* Before the command: git is to pass over the files that were scrubbed or show a placeholder. */
void git_pass_over_masks(void);
/* After it: the index is as before, unless another task still needs it so. */
void git_restore(void);
