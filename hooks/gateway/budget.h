/* The gateway's heap is bounded as a whole. The fuller it is, the less the task gets. */
#pragma once

#include "hooks/gateway/refusal.h"

/* While it is, transfers get wide buffers and windows. */
bool budget_is_ample(void);
/* The same, where no more than a few transfers run. */
bool budget_is_untouched(void);
/* Whether a new request may begin. */
bool budget_admits(struct refusal *ret_refusal);
/* While it is, a connection that stirs is reset, which frees what it holds. */
bool budget_is_spent(void);
