/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of the Prometheus macros that take a value of any type. */
#ifndef STP_ABI_METRICS_H
#define STP_ABI_METRICS_H

#include "containers.h"

/* These end the series that the natives have begun. NULL is an aggregate with no samples. */
void stp_metric_number(struct stp_context *c, stp_s64 value);
void stp_metric_text(struct stp_context *c, const struct stp_string *value);
void stp_metric_histogram(struct stp_context *c, const struct stp_aggregate *aggregate,
			  const struct stp_histogram_shape *shape);

/* Widens the range of buckets that all the metric's series will have. */
void stp_metric_survey(struct stp_context *c, const struct stp_aggregate *aggregate,
		       const struct stp_histogram_shape *shape);

#endif
