/* Sends LAUNCHER_SIGNAL. */
#include "runtime/launcher/signal.h"

#include "base/compat.h"
#include "base/error.h"
#include "runtime/launcher/protocol.h"

int launcher_signal(int pidfd, int signal, bool all)
{
	siginfo_t request = { .si_signo = LAUNCHER_SIGNAL, .si_code = SI_QUEUE };

	request.si_value.sival_int = signal | (all ? LAUNCHER_TO_ALL : 0);
	if (pidfd_send_signal(pidfd, LAUNCHER_SIGNAL, &request, 0) < 0 && errno != ESRCH)
		return fail_errno("signal the container");
	return 0;
}
