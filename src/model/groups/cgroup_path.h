/* SPDX-License-Identifier: MIT */
/* Moved: include model/sample/cgroup.h instead. */
#include "model/sample/cgroup.h"
