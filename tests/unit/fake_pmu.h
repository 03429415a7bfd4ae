/* SPDX-License-Identifier: MIT */
/* CPUs that we cannot run: a constructed sysfs tree, and a stand-in for perf_event_open(2). */
#ifndef SCHEDTOP_TESTS_UNIT_FAKE_PMU_H
#define SCHEDTOP_TESTS_UNIT_FAKE_PMU_H

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/kfile.h"
#include "tests/unit/unit.h"

#define FAKE_PMU_TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

static char root[64];

static struct fake_kernel {
	int (*refuse)(const struct perf_event_attr *attr); /* gives an errno or 0; may be NULL */
	uint64_t count; /* what every event reads, after a second of running */
	struct fake_event {
		struct perf_event_attr attr;
		int fd, cpu, group;
	} opened[256];
	size_t nr_opened;
} fake;

/* The descriptor is of a file that holds one reading. */
static int fake_open(const struct perf_event_attr *attr, int cpu, int group)
{
	const uint64_t reading[] = { fake.count, NS_PER_S, NS_PER_S, fake.count, fake.count };
	int fd;

	errno = fake.refuse ? fake.refuse(attr) : 0;
	if (errno)
		return -1;
	fd = memfd_create("event", MFD_CLOEXEC);
	assert_int_equal(pwrite(fd, reading, sizeof(reading), 0), sizeof(reading));
	assert_true(fake.nr_opened < ARRAY_SIZE(fake.opened));
	fake.opened[fake.nr_opened++] = (struct fake_event){ *attr, fd, cpu, group };
	return fd;
}

/* The linker prefers this to the C library's. */
long syscall(long sysno, ...)
{
	const struct perf_event_attr *attr;
	va_list arguments;
	int cpu, group;

	assert_int_equal(sysno, SYS_perf_event_open);
	va_start(arguments, sysno);
	attr = va_arg(arguments, const struct perf_event_attr *);
	(void)va_arg(arguments, int); /* the thread */
	cpu = va_arg(arguments, int);
	group = va_arg(arguments, int);
	va_end(arguments);
	return fake_open(attr, cpu, group);
}

static int make_root(void **state __attribute__((unused)))
{
	TEXT_COPY(root, "/tmp/schedtop-pmu-XXXXXX");
	fake = (struct fake_kernel){ .count = 1000 };
	kfile_set_root(root);
	return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *status __attribute__((unused)),
		      int kind __attribute__((unused)), struct FTW *where __attribute__((unused)))
{
	return remove(path);
}

static int remove_root(void **state __attribute__((unused)))
{
	return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *name, const char *text)
{
	char path[PATH_MAX] = "";
	FILE *file;

	TEXT_APPEND(path, "%s%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

static void put(const char *pmu, const char *file, const char *text)
{
	char name[256] = "";

	TEXT_APPEND(name, "/sys/bus/event_source/devices/%s/%s", pmu, file);
	write_file(name, text);
}

static void add_pmu(const char *pmu, const char *type, const char *cpus)
{
	put(pmu, "type", type);
	if (cpus)
		put(pmu, "cpus", cpus);
	put(pmu, "format/event", "config:0-7,32-35");
	put(pmu, "format/umask", "config:8-15");
	put(pmu, "format/any", "config:21");
	put(pmu, "format/cmask", "config:24-31");
}

#endif
