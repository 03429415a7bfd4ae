/* SPDX-License-Identifier: MIT */
/* cmocka, with the headers that it wants first. */
#ifndef SCHEDTOP_TESTS_UNIT_UNIT_H
#define SCHEDTOP_TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "model/value.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka's own comparison is in single precision. */
#define assert_near(actual, expected, tolerance)                                  \
	do {                                                                      \
		const double got_ = (actual), wanted_ = (expected);               \
		if (!(fabs(got_ - wanted_) <= (tolerance)))                       \
			fail_msg("%s is %.9g, not %.9g", #actual, got_, wanted_); \
	} while (0)

#define assert_value(actual, expected, tolerance)                 \
	do {                                                      \
		const struct value value_ = (actual);             \
		assert_string_equal(reasons[value_.why].key, ""); \
		assert_near(value_.number, expected, tolerance);  \
	} while (0)

#define assert_missing(value, reason) \
	assert_string_equal(reasons[(value).why].key, reasons[reason].key)

#define assert_contains(text, part)                                  \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("\"%s\" lacks \"%s\"", text, part); \
	} while (0)

/* Skips the test unless tests/helpers/probe finds the feature. The probe prints the reason. */
static inline void require(const char *feature)
{
	char command[128];
	int status;

	snprintf(command, sizeof(command), "\"${SCHEDTOP_BUILD:-build}/tests/helpers/probe\" %s",
		 feature);
	fflush(stdout);
	status = system(command); /* NOLINT(cert-env33-c) */
	if (WIFEXITED(status) && WEXITSTATUS(status) == 77)
		skip();
	assert_int_equal(status, 0);
}

#endif
