// SPDX-License-Identifier: GPL-2.0
#include "../internal.h"

#define SECONDS_PER_DAY 86400
#define DAYS_PER_400_YEARS 146097
/* Counting from a 1 March puts each leap day at the end of its year. */
#define DAYS_FROM_MARCH_0000_TO_1970 719468

STP_LONG_NATIVE(gettimeofday_ns)
{
	return (stp_s64)stp_platform_realtime_ns();
}

STP_STRING_NATIVE(__ctime, stp_s64 seconds)
{
	stp_s64 day, year, day_of_year, month;

	if (seconds != (stp_s32)seconds) {
		stp_string_set(result, seconds < 0 ? "a long, long time ago..."
						   : "far far in the future...");
		return;
	}
	seconds += (stp_s64)DAYS_FROM_MARCH_0000_TO_1970 * SECONDS_PER_DAY;
	day = seconds / SECONDS_PER_DAY;
	seconds %= SECONDS_PER_DAY;

	year = (day + 1) * 400 / DAYS_PER_400_YEARS + 2;
	do {
		year--;
		day_of_year = day - (365 * year + year / 4 - year / 100 + year / 400);
	} while (day_of_year < 0);
	month = (5 * day_of_year + 2) / 153;

	stp_owe_work(c, 7L * STP_COST_OF_CONVERSION);
	stp_string_format(result, "%.3s %.3s %2lld %02lld:%02lld:%02lld %lld",
			  &"WedThuFriSatSunMonTue"[day % 7 * 3],
			  &"MarAprMayJunJulAugSepOctNovDecJanFeb"[month * 3],
			  day_of_year - (153 * month + 2) / 5 + 1, seconds / 3600,
			  seconds / 60 % 60, seconds % 60, month < 10 ? year : year + 1);
}

STP_LONG_NATIVE(tz_gmtoff)
{
	return stp_session.timezone.offset;
}

STP_STRING_NATIVE(tz_name)
{
	stp_string_format(result, "%.*s", STP_TZ_NAME_LEN, stp_session.timezone.name);
}
