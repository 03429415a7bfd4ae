/* SPDX-License-Identifier: MIT */
/* Moved: include model/sample/thread.h instead. */
#include "model/sample/thread.h"
