/*
 * Keeps the gateway under 64 MiB. Nearly all of the heap belongs to libraries, so malloc is asked how much is
 * in use. Memory grows only when a socket is read, and whoever reads one asks here first.
 */
#include "hooks/gateway/budget.h"

#include <malloc.h>

#include "hooks/gateway/audit.h"

#define MIB ((size_t)1 << 20)
/* The rest of the 64 MiB is for code, tables and the gaps in the heap. */
#define UNTOUCHED_MAX (4 * MIB)
#define AMPLE_MAX (12 * MIB)
#define ADMITTED_MAX (38 * MIB)
#define SPENT (46 * MIB)
/* malloc walks its free lists to answer. */
#define QUESTIONS_PER_MEASUREMENT 16

#define FULL "the gateway's memory is full; read the responses that wait, or send fewer requests at once"

static size_t used;

static void measure(void)
{
	struct mallinfo2 heap = mallinfo2();

	used = heap.uordblks + heap.hblkhd;
}

/* An old figure may say yes, but only a new one says no. */
static bool is_within(size_t limit)
{
	static unsigned questions;

	if (++questions % QUESTIONS_PER_MEASUREMENT == 0 || used > limit)
		measure();
	if (used > limit)
		audit_note_limit("buffers", FULL);
	return used <= limit;
}

bool budget_is_untouched(void)
{
	return used <= UNTOUCHED_MAX;
}

bool budget_is_ample(void)
{
	return used <= AMPLE_MAX;
}

bool budget_admits(struct refusal *ret_refusal)
{
	return is_within(ADMITTED_MAX) || refuse(ret_refusal, REFUSAL_BUSY, FULL);
}

bool budget_is_spent(void)
{
	return !is_within(SPENT);
}
