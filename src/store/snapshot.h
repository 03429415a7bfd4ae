/* SPDX-License-Identifier: MIT */
#include "store/recorder.h"
