// The runtime's structures, which have the same layout here as in the heap.
#pragma once

#include <stdbool.h>  // NOLINT(modernize-deprecated-headers): it gives C++ the name _Bool.

#include "abi/bpf.h"
#include "abi/context.h"
#include "abi/format.h"
#include "abi/regex.h"
#include "abi/script.h"
