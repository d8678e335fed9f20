// SPDX-License-Identifier: GPL-2.0
/* Ids for what a writer repeats, each defined in the chunk that uses it. */
#include <linux/export.h>
#include <linux/random.h>
#include <linux/siphash.h>

#include "core/intern.h"

static siphash_aligned_key_t hash_key __ro_after_init;

void pbt_intern_init(void)
{
	get_random_bytes(&hash_key, sizeof(hash_key));
}

static void forget_keys(struct pbtrace_writer *w)
{
	if (w->nr_interned)
		memset(w->interned, 0, (w->intern_mask + 1) * sizeof(*w->interned));
	w->nr_interned = 0;
}

void pbt_intern_reset(struct pbtrace_writer *w)
{
	forget_keys(w);
	w->last_iid = 0;
}

u32 pbt_intern_lookup(struct pbtrace_writer *w, u32 table, u64 key, bool *first_use)
{
	struct pbt_interned *slot = pbt_intern_slot(w, key);

	*first_use = false;
	for (unsigned int left = w->nr_interned; left && slot->table; left--) {
		if (slot->key == key && slot->table == table)
			return slot->iid;
		slot = &w->interned[(slot - w->interned + 1) & w->intern_mask];
	}
	/* Ids go on counting, so those that this event already holds stay good. */
	if (w->nr_interned > w->intern_mask / 4 * 3) {
		forget_keys(w);
		slot = pbt_intern_slot(w, key);
	}
	w->nr_interned++;
	*slot = (struct pbt_interned){ key, table, ++w->last_iid };
	*first_use = true;
	return slot->iid;
}

/**
 * pbtrace_intern() - get the id of an entry in a table of InternedData
 * @w: the writer
 * @table: the table's field number
 * @key: identifies the entry within the table: an address, a value or a pbtrace_hash()
 * @define: called on first use, to write the entry's fields other than its id
 * @data: passed to it
 *
 * Context: Inside pbtrace_for_each(), between packets.
 * Return: The id. Ids count from 1 in each chunk.
 */
u64 pbtrace_intern(struct pbtrace_writer *w, u32 table, u64 key, pbtrace_define_t define,
		   const void *data)
{
	struct pbtrace_message packet, interned, entry;
	bool first_use;
	u32 iid = pbt_intern_lookup(w, table, key, &first_use);

	if (!first_use)
		return iid;
	packet = pbtrace_begin_packet(w);
	interned = pbtrace_begin(w, PF_PACKET_INTERNED_DATA);
	entry = pbtrace_begin(w, table);
	pbtrace_uint(w, PF_ENTRY_IID, iid);
	define(w, data);
	pbtrace_end(w, entry);
	pbtrace_end(w, interned);
	pbtrace_end(w, packet);
	return iid;
}
EXPORT_SYMBOL_GPL(pbtrace_intern);

static void define_text(struct pbtrace_writer *w, const void *text)
{
	pbtrace_string(w, PF_ENTRY_TEXT, text);
}

/**
 * pbtrace_intern_literal() - intern a string by its address
 * @w: the writer
 * @table: a table of strings
 * @text: a string that never changes
 *
 * Context: Inside pbtrace_for_each(), between packets.
 * Return: The id.
 */
u64 pbtrace_intern_literal(struct pbtrace_writer *w, u32 table, const char *text)
{
	return pbtrace_intern(w, table, (unsigned long)text, define_text, text);
}
EXPORT_SYMBOL_GPL(pbtrace_intern_literal);

/**
 * pbtrace_hash() - make a key from contents
 * @data: the contents
 * @size: their length
 *
 * Two entries with one hash would share the first one's id and definition until
 * the chunk ends. The hash is 64 bits under a secret key, so nobody can aim for
 * that, and chance does it about once in 2^56 lookups.
 *
 * Context: Any.
 * Return: The key.
 */
u64 pbtrace_hash(const void *data, size_t size)
{
	return siphash(data, size, &hash_key);
}
EXPORT_SYMBOL_GPL(pbtrace_hash);

/**
 * pbtrace_intern_text() - intern a string by the pbtrace_hash() of its contents
 * @w: the writer
 * @table: a table of strings
 * @text: any string
 *
 * Context: Inside pbtrace_for_each(), between packets.
 * Return: The id.
 */
u64 pbtrace_intern_text(struct pbtrace_writer *w, u32 table, const char *text)
{
	return pbtrace_intern(w, table, pbtrace_hash(text, strlen(text)), define_text, text);
}
EXPORT_SYMBOL_GPL(pbtrace_intern_text);
