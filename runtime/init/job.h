/*
 * What agent-runc-init and the runtime that waits for it say to each other, on a socket of packets.
 *
 *	runtime                          init
 *	        -- struct job_start ---->  once, first
 *	        -- bool ---------------->  whether the command has the terminal; read then and at SIGCONT
 *	        <- int ------------------  a status from waitpid: the command stopped, continued or ended
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "spec/policy/variables.h"

/* What the command would have inherited from the caller. */
struct job_start {
	sigset_t blocked, ignored;
	bool leads_group;
};
