/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The prices of work whose amount depends on data, in the units of abi/budget.h. The translator's
 * emit/costs.cpp has those of generated code. testsuite/bench/worst-hit holds both to a clock.
 */
#ifndef STP_CORE_COSTS_H
#define STP_CORE_COSTS_H

/* What each action of MAXACTION adds to a hit's budget. */
#define STP_WORK_PER_ACTION 8000
/* A low MAXACTION is a limit on statements, and still lets each one finish. */
#define STP_LEAST_WORK 1000000

/* Text, by the byte: looked at, escaped, or sent to the output. */
#define STP_COST_OF_SCANNED_BYTE 1
#define STP_COST_OF_ESCAPED_BYTE 8
#define STP_COST_OF_WRITTEN_BYTE 3
/* One conversion of a format, apart from its bytes. */
#define STP_COST_OF_CONVERSION 40
/* A step of a regular expression, and each group's bound that a path carries along. */
#define STP_COST_OF_REGEX_STEP 6
#define STP_COST_OF_REGEX_SLOT 1

/* An element that a scan passes, and one that is out of order in a large or a huge array. */
#define STP_COST_OF_ELEMENT 4
#define STP_COST_OF_NEAR_CACHE_MISS 30
#define STP_COST_OF_FAR_CACHE_MISS 150
#define STP_COST_OF_COMPARISON 6
#define STP_COST_OF_WIDE_DIVISION 450
#define STP_COST_OF_FREEING_PERCENTILES 1500

/* Up to 64 bytes that are read with a guard against faults. */
#define STP_COST_OF_LOAD 40
/* An error, with the page fault that may have caused it. */
#define STP_COST_OF_ERROR 2500
#define STP_COST_OF_MESSAGE 1000
#define STP_COST_OF_FRAME 500
#define STP_COST_OF_SYMBOL 1500

#endif
