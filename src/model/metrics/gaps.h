/* SPDX-License-Identifier: MIT */
/* Moved: include model/metrics/summary.h instead. */
#include "model/metrics/summary.h"
