// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "../abi/budget.h"
#include "../abi/stack_records.h"
#include "sampled.h"
#include "user.h"

struct stp_image {
	struct stp_image *next;
	struct stat identity;
	int descriptor; /* -1 if it could not be opened, or is no longer needed. */
	bool is_settled;
	const struct stp_image_tables *tables;
	char name[];
};

static struct stp_image *images;

/* By now the process may have something else at that address. */
static bool leads_to(const char *link, const char *path)
{
	char target[PATH_MAX] = "";

	return readlink(link, target, sizeof(target) - 1) > 0 &&
	       strncmp(target, path, strlen(path)) == 0;
}

/* The first works for a deleted file but only for root, and the second across mount namespaces. */
static bool find_file(pid_t process, const struct stp_map_info *map, const char *path,
		      char found[PATH_MAX], struct stat *status)
{
	for (int way = 0; way < 3; way++) {
		if (way == 0)
			snprintf(found, PATH_MAX, "/proc/%d/map_files/%llx-%llx", process,
				 map->start, map->start + map->length);
		else if (way == 1)
			snprintf(found, PATH_MAX, "/proc/%d/root%s", process, path);
		else
			snprintf(found, PATH_MAX, "%s", path);
		if ((way != 0 || leads_to(found, path)) && stat(found, status) == 0)
			return S_ISREG(status->st_mode);
	}
	return false;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
	       one->st_mtim.tv_sec == other->st_mtim.tv_sec &&
	       one->st_mtim.tv_nsec == other->st_mtim.tv_nsec;
}

struct stp_image *stp_image_mapped_by(pid_t process, const struct stp_map_info *map,
				      const char *path)
{
	bool is_vdso = strcmp(path, "[vdso]") == 0, is_found;
	const char *name = is_vdso ? "vdso" : path;
	struct stat status = { 0 };
	char found[PATH_MAX];
	struct stp_image *image;

	if (!is_vdso && (path[0] != '/' || path[1] == '/'))
		return STP_NULL;
	is_found = !is_vdso && find_file(process, map, path, found, &status);
	for (image = images; image; image = image->next) {
		if (is_same_file(&image->identity, &status) && strcmp(image->name, name) == 0)
			return image;
	}
	image = calloc(1, sizeof(*image) + strlen(name) + 1);
	if (!image)
		return STP_NULL;
	strcpy(image->name, name);
	image->identity = status;
	image->descriptor = is_found ? open(found, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	image->next = images;
	images = image;
	return image;
}

static bool receive_all(void *to, size_t length)
{
	return recv(STP_USER_TABLES_FD, to, length, MSG_WAITALL) == (ssize_t)length;
}

static const struct stp_image_tables *fetch_tables(int descriptor)
{
	struct stp_tables_request request = { getpid(), descriptor };
	const struct stp_image_tables *tables = STP_NULL;
	stp_u64 length;
	void *payload;

	if (send(STP_USER_TABLES_FD, &request, sizeof(request), MSG_NOSIGNAL) < 0)
		return STP_NULL;
	stp_platform_send(STP_IMAGES_WANTED, "", 0);
	if (!receive_all(&length, sizeof(length)))
		return STP_NULL;
	payload = malloc(length);
	if (!payload) {
		/* The reply cannot be skipped, so there can be no more requests. */
		shutdown(STP_USER_TABLES_FD, SHUT_RDWR);
		return STP_NULL;
	}
	if (receive_all(payload, length) && stp_tables_are_whole(payload, length))
		tables = stp_tables_create(payload, length);
	free(payload);
	return tables;
}

static void settle(struct stp_image *image)
{
	image->is_settled = true;
	if (image->descriptor >= 0) {
		image->tables = fetch_tables(image->descriptor);
		close(image->descriptor);
		image->descriptor = -1;
	} else if (image->name[0] != '/') {
		image->tables = fetch_tables(STP_VDSO_DESCRIPTOR);
	}
	if (!image->tables)
		stp_report_warning("cannot read the symbols of %s", image->name);
}

static stp_u64 key_of(const struct stp_image *image)
{
	return image->name[0] == '/' ? STP_KEY_OF_STATUS(image->identity) : STP_VDSO_KEY;
}

const char *stp_path_of_key(struct stp_context *c, stp_u64 key)
{
	const struct stp_image *image = images;

	for (; image && key_of(image) != key; image = image->next)
		stp_owe_work(c, 1);
	return image ? image->name : "";
}

void stp_describe_image(struct stp_image *image, struct stp_user_place *place)
{
	if (!image->is_settled)
		settle(image);
	place->image_name = image->name;
	place->tables = image->tables;
	place->key = key_of(image);
}

void stp_images_release(void)
{
	while (images) {
		struct stp_image *image = images;

		images = image->next;
		stp_platform_free((void *)image->tables);
		free(image);
	}
}
