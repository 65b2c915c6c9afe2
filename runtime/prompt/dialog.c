/* The terminal's side of a question: its modes, its size, and what is written to it and read from it. */
#include "runtime/prompt/dialog.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/compat.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/process/job.h"

#define SHRUNK_MS 200
#define LAST_RECEIPT_MS 300

/* A script's & leaves a job in the foreground group, and only has it ignore the terminal's signals. */
bool terminal_is_ours(const struct console *console)
{
	struct termios settings;

	if (!console_can_ask(console) || console_in_background(console->keyboard) ||
	    tcgetattr(console->keyboard, &settings) < 0)
		return false;
	return console->held || (settings.c_lflag & ICANON && !job_caller_ignores(SIGQUIT));
}

/* Another program may have left the terminal non-blocking. */
static void put(const struct dialog *dialog, const char *text)
{
	const int fd = dialog->console->screen;

	for (size_t left = strlen(text); left;) {
		ssize_t count = write(fd, text, left);

		if (count < 0 && (errno != EAGAIN || poll(&(struct pollfd){ fd, POLLOUT }, 1, -1) < 0))
			return;
		text += MAX(count, 0);
		left -= MAX(count, 0);
	}
}

void dialog_follow_size(struct dialog *dialog, const struct console *console, int64_t now)
{
	struct winsize size = {};

	ioctl(console->screen, TIOCGWINSZ, &size);
	if (!size.ws_row || !size.ws_col)
		size = (struct winsize){ 24, 80 };
	if (dialog->console && (size.ws_row != dialog->size.ws_row || size.ws_col != dialog->size.ws_col))
		screen_note_resize(&dialog->screen);
	dialog->console = console;
	dialog->size = size;
	if (dialog->shrunk_until && now >= dialog->shrunk_until) {
		console_copy_size(console);
		dialog->shrunk_until = 0;
	}
}

void dialog_open(struct dialog *dialog)
{
	struct termios raw;

	tcgetattr(dialog->console->keyboard, &dialog->saved);
	raw = dialog->saved;
	cfmakeraw(&raw);
	raw.c_oflag = dialog->saved.c_oflag;
	tcsetattr(dialog->console->keyboard, TCSANOW, &raw);
	/* The person may be in another window. */
	put(dialog, pool_printf("%s\a", screen_cover(&dialog->screen)));
	dialog->keys = (struct keys){};
	dialog->is_open = true;
}

/* A reply from the first row would read as a function key. */
static const char *ask_for_receipt(struct dialog *dialog)
{
	unsigned row = 2 + arc4random_uniform(MAX(dialog->size.ws_row - 1, 1));
	unsigned column = 1 + arc4random_uniform(dialog->size.ws_col);

	snprintf(dialog->keys.receipt, sizeof(dialog->keys.receipt), CSI "%u;%uR", row, column);
	return pool_printf(CSI "%u;%uH" CSI "6n", row, column);
}

void dialog_show(struct dialog *dialog, struct panel panel, bool is_new, int64_t now)
{
	struct keys *keys = &dialog->keys;

	if (is_new) {
		keys_disturb(keys, now);
		snprintf(keys->code, sizeof(keys->code), "%03u", arc4random_uniform(1000));
	}
	panel.keys = now >= keys_ready_at(keys) ? keys : NULL;
	if (!*keys->receipt)
		put(dialog, pool_printf("%s%s", panel_draw(&panel, &dialog->size), ask_for_receipt(dialog)));
	put(dialog, panel_draw(&panel, &dialog->size));
}

enum keys_result dialog_read(struct dialog *dialog, int64_t now)
{
	const struct console *console = dialog->console;
	const struct sequence *sequence = &dialog->keys.sequence;
	enum keys_result first = KEYS_NOTHING;
	char bytes[SEQUENCE_SIZE_MAX];
	ssize_t count = read(console->keyboard, bytes, sizeof(bytes));

	for (ssize_t i = 0; i < count; i++) {
		enum keys_result result = keys_feed(&dialog->keys, bytes[i], now);

		if (result != KEYS_REPORT)
			first = first ?: result;
		else if (console->held)
			(void)!write(console->master, sequence->text, sequence->size);
	}
	return first;
}

/* Or the program, or the shell, would read it. */
static void await_receipt(struct dialog *dialog, int64_t now)
{
	struct pollfd keyboard = { dialog->console->keyboard, POLLIN };

	for (int tries = 0; tries < 8 && *dialog->keys.receipt && !dialog->keys.has_receipt &&
	                    poll(&keyboard, 1, LAST_RECEIPT_MS) > 0;
	     tries++)
		dialog_read(dialog, now);
}

/* A program draws all anew when its terminal changes size. */
static void ask_for_redraw(struct dialog *dialog, int64_t now)
{
	struct winsize smaller = dialog->size;

	smaller.ws_col--;
	ioctl(dialog->console->master, TIOCSWINSZ, &smaller);
	dialog->shrunk_until = now + SHRUNK_MS;
}

void dialog_close(struct dialog *dialog, int64_t now)
{
	if (!dialog->is_open)
		return;
	dialog->is_open = false;
	if (!console_in_background(dialog->console->keyboard)) {
		await_receipt(dialog, now);
		tcsetattr(dialog->console->keyboard, TCSANOW, &dialog->saved);
	}
	put(dialog, screen_uncover(&dialog->screen));
	if (dialog->screen.is_partial)
		ask_for_redraw(dialog, now);
}
