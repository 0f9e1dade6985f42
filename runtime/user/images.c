// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "../abi/budget.h"
#include "../abi/stack_records.h"
#include "sampled.h"
#include "user.h"

/* An address with no name asks for a JIT's latest ones no more often than this. */
#define GENERATED_NAMES_NS 100000000

struct stp_image {
	struct stp_image *next;
	struct stat identity;
	int descriptor; /* -1 if it could not be opened, or is no longer needed. */
	bool is_settled;
	const struct stp_image_tables *tables;
	struct stp_generated_code generated; /* Its key is 0 for a file. */
	stp_u64 fetched_at;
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
	/* A 32-bit program's is not the one that staprun can read. */
	bool is_vdso = strcmp(path, "[vdso]") == 0 && map->start > 0xffffffff, is_found;
	const char *name = is_vdso ? "vdso" : path;
	struct stat status = { 0 };
	char found[PATH_MAX];
	struct stp_image *image;

	if (!is_vdso && (path[0] != '/' || path[1] == '/'))
		return STP_NULL;
	is_found = !is_vdso && find_file(process, map, path, found, &status);
	for (image = images; image; image = image->next) {
		if (!image->generated.key && is_same_file(&image->identity, &status) &&
		    strcmp(image->name, name) == 0)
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

/* `code` may be NULL. */
static const struct stp_image_tables *fetch_tables(int descriptor,
						   const struct stp_generated_code *code)
{
	struct {
		struct stp_tables_request request;
		struct stp_generated_code code;
	} message = { { getpid(), descriptor } };
	const struct stp_image_tables *tables = STP_NULL;
	stp_u64 length;
	void *payload;

	if (code)
		message.code = *code;
	if (send(STP_USER_TABLES_FD, &message, code ? sizeof(message) : sizeof(message.request),
		 MSG_NOSIGNAL) < 0)
		return STP_NULL;
	stp_platform_send(STP_IMAGES_WANTED, "", 0);
	if (!receive_all(&length, sizeof(length)) || !length)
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
		image->tables = fetch_tables(image->descriptor, STP_NULL);
		close(image->descriptor);
		image->descriptor = -1;
	} else if (image->name[0] != '/') {
		image->tables = fetch_tables(STP_VDSO_DESCRIPTOR, STP_NULL);
	}
	if (!image->tables)
		stp_report_warning("cannot read the symbols of %s", image->name);
}

static void refresh(struct stp_image *image)
{
	const struct stp_image_tables *tables =
		fetch_tables(STP_GENERATED_DESCRIPTOR, &image->generated);

	image->fetched_at = stp_platform_monotonic_ns();
	if (!tables)
		return;
	stp_platform_free((void *)image->tables);
	image->tables = tables;
}

struct stp_image *stp_image_generated_by(pid_t process, stp_u64 window_start)
{
	static stp_u64 count;
	struct stp_image *image = calloc(1, sizeof(*image) + sizeof("jit"));

	if (!image)
		return STP_NULL;
	strcpy(image->name, "jit");
	image->generated =
		(struct stp_generated_code){ STP_KEY_BIT | ++count, window_start, process };
	image->is_settled = true;
	image->descriptor = -1;
	image->next = images;
	images = image;
	/* staprun can find the process's map only while it lives. */
	refresh(image);
	return image;
}

void stp_finish_generated_images(void)
{
	for (struct stp_image *image = images; image; image = image->next) {
		image->generated.is_final = true;
		if (image->generated.key)
			refresh(image);
	}
}

static stp_u64 key_of(const struct stp_image *image)
{
	if (image->generated.key)
		return image->generated.key;
	return image->name[0] == '/' ? STP_KEY_OF_STATUS(image->identity) : STP_VDSO_KEY;
}

const char *stp_path_of_key(struct stp_context *c, stp_u64 key)
{
	const struct stp_image *image = images;

	for (; image && key_of(image) != key; image = image->next)
		stp_owe_work(c, 1);
	return image && !image->generated.key ? image->name : "";
}

void stp_describe_image(struct stp_image *image, struct stp_user_place *place)
{
	if (!image->is_settled)
		settle(image);
	place->is_generated = image->generated.key;
	if (place->is_generated && !image->generated.is_final &&
	    !stp_find_symbol(image->tables, place->offset) &&
	    stp_platform_monotonic_ns() - image->fetched_at > GENERATED_NAMES_NS)
		refresh(image);
	place->image_name = image->tables && place->is_generated ? stp_image_text(image->tables, 0)
								 : image->name;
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
