// SPDX-License-Identifier: MIT
#include "collect/control/privilege.h"

#include <assert.h>
#include <errno.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/capability.h>
#include <unistd.h>

#include "base/util.h"

#define FOR(purpose) (1U << (purpose))
/*
 * For capabilities that stay effective all the time. Under sudo we write into the user's folders,
 * give the files to the user, and signal a command that has given root up.
 */
#define THROUGHOUT FOR(NR_PRIVILEGES)
#define ROOT_ONLY (THROUGHOUT | FOR(PRIVILEGE_SEE_TASKS))

enum {
	MAX_NESTING = 8
};

static const struct {
	cap_value_t capability;
	unsigned int purposes;
} allowed[] = {
	{ CAP_PERFMON, FOR(PRIVILEGE_PERF) | FOR(PRIVILEGE_BPF) },
	/* Debian's perf_event_paranoid=3 and kernels before 5.8 know no CAP_PERFMON. */
	{ CAP_SYS_ADMIN, FOR(PRIVILEGE_PERF) | FOR(PRIVILEGE_BPF) | FOR(PRIVILEGE_SYSCTL) },
	{ CAP_SYS_PTRACE, FOR(PRIVILEGE_PERF) | FOR(PRIVILEGE_SEE_TASKS) },
	{ CAP_SYS_NICE, FOR(PRIVILEGE_SCHEDULE) },
	{ CAP_IPC_LOCK, FOR(PRIVILEGE_LOCK_MEMORY) },
	{ CAP_BPF, FOR(PRIVILEGE_BPF) },
	{ CAP_SYS_RESOURCE,
	  FOR(PRIVILEGE_BPF) | FOR(PRIVILEGE_SCHEDULE) }, /* for resource limits */
	{ CAP_DAC_OVERRIDE, THROUGHOUT },
	{ CAP_DAC_READ_SEARCH, THROUGHOUT },
	{ CAP_CHOWN, THROUGHOUT },
	{ CAP_FOWNER, THROUGHOUT },
	{ CAP_KILL, THROUGHOUT },
};

static bool held[ARRAY_SIZE(allowed)];
static unsigned int usable_purposes;
/* The purposes in effect at each depth of privilege_raise(); none at depth 0. */
static unsigned int raised[MAX_NESTING + 1];
static size_t depth;

static void apply(unsigned int purposes)
{
	cap_t wanted = cap_init();

	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++) {
		if (!held[i])
			continue;
		cap_set_flag(wanted, CAP_PERMITTED, 1, &allowed[i].capability, CAP_SET);
		if (allowed[i].purposes & usable_purposes & (purposes | THROUGHOUT))
			cap_set_flag(wanted, CAP_EFFECTIVE, 1, &allowed[i].capability, CAP_SET);
	}
	/* We ask only for capabilities that we have, so this fails only in a sandbox. */
	cap_set_proc(wanted);
	cap_free(wanted);
}

static bool is_permitted(cap_value_t capability)
{
	cap_t own = cap_get_proc();
	cap_flag_value_t permitted = CAP_CLEAR;

	cap_get_flag(own, capability, CAP_PERMITTED, &permitted);
	cap_free(own);
	return permitted == CAP_SET;
}

void privilege_init(bool measuring)
{
	usable_purposes = measuring ? ~0U : THROUGHOUT;
	if (getuid() != 0)
		usable_purposes &= ~ROOT_ONLY;
	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++)
		held[i] = is_permitted(allowed[i].capability) &&
			  (allowed[i].purposes & usable_purposes);
	apply(0);
}

void privilege_raise(enum privilege purpose)
{
	assert(depth < MAX_NESTING);
	raised[depth + 1] = raised[depth] | FOR(purpose);
	depth++;
	if (usable_purposes && raised[depth] != raised[depth - 1])
		apply(raised[depth]);
}

void privilege_lower(void)
{
	const int saved = errno;

	assert(depth > 0);
	depth--;
	if (usable_purposes && raised[depth] != raised[depth + 1])
		apply(raised[depth]);
	errno = saved;
}

bool privilege_allows_bpf(void)
{
	return is_permitted(CAP_SYS_ADMIN) || (is_permitted(CAP_BPF) && is_permitted(CAP_PERFMON));
}

bool privilege_is_elevated(void)
{
	return getauxval(AT_SECURE);
}
