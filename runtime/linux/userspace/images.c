// SPDX-License-Identifier: GPL-2.0
/* A cache of images in sets of slots. A handler claims a slot by exchanging its fingerprint. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "../compat/library.h"
#include "../family.h"
#include "abi/stack_records.h"
#include "fingerprint.h"
#include "images.h"

#define SET_SLOTS 32
/* Handlers cannot evict, so this many in each set are kept free for them. */
#define SPARE_SLOTS 4
#define MOST_TABLE_BYTES SZ_512M
/* Lack of memory does not evict an image that was seen this recently, only to fetch it again. */
#define TIME_IN_USE (2 * HZ)

/* No file has one of these. */
enum {
	FREE,
	RETIRED,
	VDSO,
	LOST
};
static_assert(VDSO == STP_VDSO_KEY);

struct stp_image *stp_images;
DEFINE_MUTEX(stp_images_lock);

static struct stp_image vdso = { .fingerprint = VDSO, .is_settled = true, .name = "vdso" };
static struct stp_image lost = { .fingerprint = LOST, .is_settled = true, .name = "?" };
static size_t table_bytes;
static unsigned long epoch;
static bool has_new_image;

int stp_images_create(void)
{
	if (!stp_images)
		stp_images = stp_allocate_table(STP_IMAGE_SLOTS, sizeof(*stp_images));
	return stp_images ? 0 : -ENOMEM;
}

void stp_release_image_file(struct stp_image *image)
{
	struct file *file = xchg(&image->mapped_file, NULL);

	if (file)
		fput(file);
	path_put(&image->path);
	image->path = (struct path){};
}

static void free_slot(struct stp_image *image)
{
	stp_release_image_file(image);
	stp_platform_free((void *)image->tables);
	memset_after(image, 0, fingerprint);
	/* Pairs with stp_claim_image(), and through its exchange with stp_find_image(). */
	smp_store_release(&image->fingerprint, FREE);
}

void stp_images_destroy(void)
{
	if (!stp_images)
		return;
	stp_for_each_image(image)
		free_slot(image);
	free_slot(&vdso);
	stp_platform_free(stp_images);
}

/* Lookups */

bool stp_images_are_served(void)
{
	return stp_tables_of(&vdso);
}

struct stp_image *stp_vdso_image(void)
{
	return &vdso;
}

struct stp_image *stp_lost_image(void)
{
	if (stp_images_are_served())
		stp_count_loss(STP_LOSS_IMAGE, NULL, 1);
	return &lost;
}

/* Each fingerprint has its own order within its set, so a search seldom goes far. */
static struct stp_image *slot_for(u64 fingerprint, unsigned int try)
{
	return &stp_images[fingerprint % STP_IMAGE_SLOTS ^ try];
}

struct stp_image *stp_find_image(u64 fingerprint)
{
	if (fingerprint == VDSO)
		return &vdso;
	if (fingerprint <= LOST)
		return NULL;
	for (unsigned int try = 0; try < SET_SLOTS; try++) {
		struct stp_image *image = slot_for(fingerprint, try);

		/* Pairs with free_slot(): nothing of the slot's last file may be seen. */
		if (smp_load_acquire(&image->fingerprint) != fingerprint)
			continue;
		if (READ_ONCE(image->seen_at) != jiffies)
			WRITE_ONCE(image->seen_at, jiffies);
		return image;
	}
	return NULL;
}

struct stp_image *stp_claim_image(u64 fingerprint, const char *name)
{
	struct stp_image *image = stp_find_image(fingerprint);

	for (unsigned int try = 0; !image && try < SET_SLOTS; try++) {
		struct stp_image *slot = slot_for(fingerprint, try);
		u64 owner = READ_ONCE(slot->fingerprint)
				    ?: cmpxchg(&slot->fingerprint, FREE, fingerprint);

		if (owner != FREE && owner != fingerprint)
			continue;
		/* Pairs with free_slot(), for when another CPU's exchange has claimed the slot. */
		smp_acquire__after_ctrl_dep();
		image = slot;
		WRITE_ONCE(image->seen_at, jiffies);
		strscpy(image->name, name, sizeof(image->name));
		/* The exchange is the full barrier that pairs with stp_make_room_for_images(). */
		WRITE_ONCE(has_new_image, true);
	}
	return image;
}

struct stp_image *stp_add_image(const struct inode *inode, const struct dentry *dentry)
{
	/* A renamed file's old name is freed by RCU. */
	return stp_claim_image(stp_loose_fingerprint(inode),
			       (const char *)READ_ONCE(dentry->d_name.name));
}

/* Pairs with the exchange in stp_set_image_tables(). */
const struct stp_image_tables *stp_tables_of(const struct stp_image *image)
{
	return smp_load_acquire(&image->tables);
}

u64 stp_image_key(const struct stp_image *image)
{
	u64 fingerprint = READ_ONCE(image->fingerprint);

	return fingerprint == VDSO || fingerprint > LOST ? fingerprint : 0;
}

const char *stp_image_name(const struct stp_image *image)
{
	const struct stp_image_tables *tables = stp_tables_of(image);

	return tables ? stp_image_text(tables, 0) : image->name;
}

void stp_set_image_tables(struct stp_image *image, const struct stp_image_tables *tables,
			  size_t bytes)
{
	/* Pairs with stp_tables_of(), and by way of `is_settled` with remember_all_code(). */
	const struct stp_image_tables *earlier = xchg(&image->tables, tables);

	table_bytes += bytes - image->table_bytes;
	image->table_bytes = bytes;
	WRITE_ONCE(image->is_settled, true);
	if (!earlier)
		return;
	synchronize_rcu();
	stp_platform_free((void *)earlier);
}

/* Reuse */

static bool tables_are_too_large(void)
{
	size_t most = min_t(size_t, MOST_TABLE_BYTES, totalram_pages() / 16 * PAGE_SIZE);

	return READ_ONCE(table_bytes) > most;
}

bool stp_images_are_crowded(void)
{
	return READ_ONCE(has_new_image) || tables_are_too_large();
}

unsigned long stp_images_epoch(void)
{
	return smp_load_acquire(&epoch); /* Pairs with retire(). */
}

static bool is_in_use(const struct stp_image *image)
{
	return READ_ONCE(image->fingerprint) > RETIRED;
}

static bool goes_before(const struct stp_image *one, const struct stp_image *other)
{
	if (!other)
		return true;
	if (one->is_preferred != other->is_preferred)
		return other->is_preferred;
	return time_before(one->seen_at, other->seen_at);
}

/* The one to evict from a set that lacks spare slots, or else NULL. */
static struct stp_image *surplus_of(struct stp_image *set)
{
	struct stp_image *victim = NULL;
	unsigned int used = 0;

	for (struct stp_image *image = set; image < set + SET_SLOTS; image++) {
		used += is_in_use(image);
		if (is_in_use(image) && goes_before(image, victim))
			victim = image;
	}
	return used > SET_SLOTS - SPARE_SLOTS ? victim : NULL;
}

static struct stp_image *image_with_idle_tables(void)
{
	struct stp_image *victim = NULL;

	stp_for_each_image(image)
		if (is_in_use(image) && image->tables && !image->is_preferred &&
		    time_after(jiffies, image->seen_at + TIME_IN_USE) && goes_before(image, victim))
			victim = image;
	return victim;
}

static void retire(struct stp_image *image)
{
	WRITE_ONCE(image->fingerprint, RETIRED);
	table_bytes -= image->table_bytes;
	/* Pairs with stp_images_epoch(): whoever notes this epoch no longer finds the image. */
	smp_store_release(&epoch, epoch + 1);
}

void stp_make_room_for_images(void)
{
	unsigned long earlier_epoch = epoch;
	struct stp_image *victim;

	/* Pairs with stp_claim_image(): a claim is either seen below, or raises the flag again. */
	smp_store_mb(has_new_image, false);
	for (int first = 0; first < STP_IMAGE_SLOTS; first += SET_SLOTS)
		while ((victim = surplus_of(&stp_images[first])))
			retire(victim);
	while (tables_are_too_large() && (victim = image_with_idle_tables()))
		retire(victim);
	if (epoch == earlier_epoch)
		return;
	synchronize_rcu();
	stp_for_each_image(image)
		if (READ_ONCE(image->fingerprint) == RETIRED)
			free_slot(image);
}
