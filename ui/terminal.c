// SPDX-License-Identifier: MIT
#include "ui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/control/privilege.h"
#include "engine/loop.h"

enum {
	ESCAPE_DELAY_MS = 25
};

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT };

static SCREEN *screen;
static FILE *keyboard;
static bool has_wrapped;
/* A signal handler may not call ncurses, so what it needs to restore the terminal is kept here. */
static struct sigaction former_actions[NSIG];
static struct termios shell_modes;
static char farewell[256];

bool terminal_is_capable(void)
{
	const char *name = getenv("TERM");

	return isatty(STDOUT_FILENO) && name && name[0] && strcmp(name, "dumb") != 0;
}

static void restore_and_die(int signal)
{
	(void)!write(STDOUT_FILENO, farewell, strlen(farewell));
	tcsetattr(STDOUT_FILENO, TCSANOW, &shell_modes);
	sigaction(signal, &former_actions[signal], NULL);
	raise(signal);
}

static int add_to_farewell(int byte)
{
	TEXT_APPEND(farewell, "%c", byte);
	return byte;
}

static void prepare_for_a_crash(void)
{
	static const char *const undo[] = { "sgr0", "rmkx", "cnorm", "rmcup" };
	const struct sigaction action = { .sa_handler = restore_and_die };

	TEXT_COPY(farewell, has_mouse() ? "\033[?1006;1000l" : "");
	for (size_t i = 0; i < ARRAY_SIZE(undo); i++)
		tputs(tigetstr(undo[i]), 1, add_to_farewell);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &former_actions[fatal_signals[i]]);
}

/* A process with file capabilities must not parse a terminfo entry that its caller wrote. */
static void distrust_environment(void)
{
	static const char *const paths[] = { "TERMINFO", "TERMINFO_DIRS", "TERMCAP", "TERMPATH",
					     "HOME" };

	for (size_t i = 0; privilege_is_elevated() && i < ARRAY_SIZE(paths); i++)
		unsetenv(paths[i]);
}

/*
 * Keys come from /dev/tty if standard input carries samples. The program that sends the samples,
 * such as ssh, may read /dev/tty too. It can take a key after poll() has reported it to us, so our
 * reads must not block.
 */
static FILE *open_keyboard(void)
{
	const int fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					    : open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

int terminal_open(struct error *error)
{
	keyboard = open_keyboard();
	if (!keyboard)
		return error_errno(error,
				   "the dashboard needs a keyboard (--report does not): /dev/tty");
	distrust_environment();
	tcgetattr(STDOUT_FILENO, &shell_modes);
	/*
	 * Catch these signals before ncurses starts, or it would install handlers of its own.
	 * Ctrl-Z is left to ncurses.
	 */
	loop_catch_stops();
	loop_watch_signal(SIGWINCH);
	loop_watch_signal(SIGCONT);
	screen = newterm(NULL, stdout, keyboard);
	if (!screen) {
		fclose(keyboard);
		return error_set(
			error,
			"terminfo has no entry for TERM=%s; try TERM=xterm-256color, or --report",
			getenv("TERM"));
	}
	/* Until endwin() has been called once, ncurses flushes after every move of the cursor. */
	endwin();
	refresh();
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	leaveok(stdscr, TRUE);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	prepare_for_a_crash();
	return 0;
}

void terminal_close(void)
{
	endwin();
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &former_actions[fatal_signals[i]], NULL);
	delscreen(screen);
	fclose(keyboard);
}

struct pollfd terminal_pollfd(void)
{
	return (struct pollfd){ .fd = fileno(keyboard), .events = POLLIN };
}

/* The wheel acts as the arrow keys. Other events become KEY_RESIZE, which has no action. */
static struct keystroke read_mouse(void)
{
	struct keystroke stroke = { .key = -KEY_RESIZE };
	MEVENT event;

	/* Events that came together, as a quick press and release do, share one KEY_MOUSE. */
	while (getmouse(&event) == OK) {
		if (event.bstate & BUTTON1_PRESSED)
			stroke = (struct keystroke){ -KEY_MOUSE, event.x, event.y };
		else if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
			stroke.key = event.bstate & BUTTON4_PRESSED ? -KEY_UP : -KEY_DOWN;
	}
	return stroke;
}

struct keystroke terminal_read(const struct pollfd *polled)
{
	wint_t key;
	int kind;

	if (polled->revents & (POLLHUP | POLLERR | POLLNVAL))
		return (struct keystroke){ .key = TERMINAL_GONE };
	if (!polled->revents)
		return (struct keystroke){ .key = TERMINAL_NO_KEY };
	errno = 0;
	kind = get_wch(&key);
	if (kind == ERR) /* EIO means that we were orphaned, and have lost the terminal. */
		return (struct keystroke){ .key = errno == EIO ? TERMINAL_GONE : TERMINAL_NO_KEY };
	if (kind == KEY_CODE_YES && key == KEY_MOUSE)
		return read_mouse();
	return (struct keystroke){ .key = kind == KEY_CODE_YES ? -(int)key : (int)key };
}

bool terminal_can_wrap(void)
{
	return auto_right_margin && save_cursor && restore_cursor && cursor_address;
}

void terminal_write_unbroken(int x, int y, const char *text)
{
	attrset(A_NORMAL);
	mvaddstr(y, x, text);
	clrtoeol();
	if (getcury(stdscr) == y)
		return;
	/*
	 * The text took several lines. ncurses would move the cursor to each of them, and the
	 * terminal would not know that they belong together. So write the text again in one piece.
	 */
	refresh();
	putp(save_cursor);
	putp(tiparm(cursor_address, y, x));
	fputs(text, stdout);
	putp(restore_cursor);
	fflush(stdout);
	has_wrapped = true;
}

void terminal_forget_wraps(void)
{
	if (has_wrapped)
		clearok(curscr, TRUE);
	has_wrapped = false;
}

bool terminal_catch_up(void)
{
	const bool continued = loop_take_signal(SIGCONT);
	struct winsize size;

	if (!loop_take_signal(SIGWINCH) && !continued)
		return false;
	if (continued)
		reset_prog_mode();
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
	return true;
}
