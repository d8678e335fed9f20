// SPDX-License-Identifier: GPL-2.0
/* Fields as text. Perfetto shows only numbers and strings, and one value of an array. */
#include <linux/cpumask.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "events/format/text.h"
#include "events/format/value.h"

#define DECIMAL_MAX	21
#define ADDRESS_MAX	64
/* Bytes of a list such as "0,2,4" for each byte of the mask. */
#define CPU_LIST_RATIO	32

enum { MAY_BE_IP = 1, MAY_BE_SOCKADDR = 2 };

size_t pbt_text_max(const struct pbt_field *field, const void *record)
{
	size_t size = pbt_contents(field, record).size;

	switch (field->kind) {
	case PBT_TEXT:
		return size;
	case PBT_TEXT_POINTER:
		return PBT_POINTED_TEXT_MAX;
	case PBT_CPUMASK:
		return min_t(size_t, size, DIV_ROUND_UP(nr_cpu_ids, 8)) * CPU_LIST_RATIO + 1;
	case PBT_ARRAY:
		return ADDRESS_MAX + (field->element_size == 1 ? 2 : 4) * size;
	default:
		return DECIMAL_MAX;
	}
}

static u8 *put_decimal(u8 *p, u64 value, bool is_signed)
{
	u8 digits[DECIMAL_MAX], *first = digits + sizeof(digits);

	if (is_signed && (s64)value < 0) {
		*p++ = '-';
		value = -value;
	}
	do {
		*--first = '0' + value % 10;
	} while (value /= 10);
	while (first < digits + sizeof(digits))
		*p++ = *first++;
	return p;
}

static u8 *put_pointed_text(u8 *p, const char *text)
{
	u8 *start = p;

	/* Aligned words never cross into a page that the string does not reach. */
	while (p - start <= PBT_POINTED_TEXT_MAX - 8) {
		unsigned int size = 8 - (unsigned long)text % 8;
		char word[8];
		u8 *next;

		if (copy_from_kernel_nofault(word, text, size))
			return p > start ? p : p + sprintf(p, "0x%lx", (unsigned long)text);
		next = pbt_copy_text(p, (struct pbt_span){ word, size }, false);
		if (next < p + size)
			return next;
		p = next;
		text += size;
	}
	return p;
}

/* Cheaper by hundreds of instructions than %pI4, and network events are frequent. */
static u8 *put_ipv4(u8 *p, const u8 *address)
{
	for (int i = 0; i < 4; i++) {
		u8 byte = address[i];

		if (byte >= 100)
			*p++ = '0' + byte / 100;
		if (byte >= 10)
			*p++ = '0' + byte / 10 % 10;
		*p++ = '0' + byte % 10;
		*p++ = '.';
	}
	return p - 1;
}

static u8 *put_ipv6(u8 *p, const u8 *address)
{
	if (!pbt_load(address, 8, false) &&
	    pbt_load(address + 8, 4, false) == (__force u32)htonl(0xffff))
		return put_ipv4(pb_put_raw(p, "::ffff:", 7), address + 12);
	return p + scnprintf(p, ADDRESS_MAX, "%pI6c", address);
}

/* Nothing but its name says that an array of 4 or 16 bytes is an IP address. */
static bool names_ip_address(const char *name)
{
	return pbt_starts(name, "saddr") || pbt_starts(name, "daddr") || pbt_same(name, "src") ||
	       pbt_same(name, "dst") || pbt_same(name, "grp") || pbt_starts(name, "gw") ||
	       pbt_starts(name, "primary_key");
}

/* Looks at the name once, rather than for each event. */
void pbt_text_prepare(struct pbt_field *field)
{
	field->address = (names_ip_address(field->name) ? MAY_BE_IP : 0) |
			 (strstr(field->name, "addr") ? MAY_BE_SOCKADDR : 0);
}

/* A hardware address may well begin like a struct sockaddr, but has another size. */
static bool is_sockaddr_size(unsigned int size)
{
	return size == sizeof(struct sockaddr_in) || size == sizeof(struct sockaddr_in6) ||
	       size == sizeof(struct sockaddr_storage);
}

/* NULL if the bytes are no address. */
static u8 *put_address(u8 *p, const struct pbt_field *field, struct pbt_span bytes)
{
	const struct sockaddr_in *in = bytes.data;
	bool plain = field->address & MAY_BE_IP;

	if (plain && bytes.size == sizeof(struct in_addr))
		return put_ipv4(p, bytes.data);
	if (plain && bytes.size == sizeof(struct in6_addr) && field->place == PBT_INLINE)
		return put_ipv6(p, bytes.data);
	if (!is_sockaddr_size(bytes.size) || !(field->address & MAY_BE_SOCKADDR))
		return NULL;
	if (in->sin_family == AF_INET) {
		p = put_ipv4(p, (const u8 *)&in->sin_addr);
		*p++ = ':';
		return put_decimal(p, ntohs(in->sin_port), false);
	}
	if (in->sin_family == AF_INET6 && bytes.size >= sizeof(struct sockaddr_in6))
		return p + scnprintf(p, ADDRESS_MAX, "%pISpc", in);
	return NULL;
}

static u8 *put_array(u8 *p, const struct pbt_field *field, struct pbt_span array)
{
	unsigned int step = field->element_size;

	if (step == 1)
		return put_address(p, field, array) ?: (u8 *)bin2hex(p, array.data, array.size);
	*p++ = '{';
	for (unsigned int at = 0; at + step <= array.size; at += step) {
		if (at)
			*p++ = ',';
		p = put_decimal(p, pbt_load(array.data + at, step, field->is_signed),
				field->is_signed);
	}
	*p++ = '}';
	return p;
}

/* Needs pbt_text_max() and PB_SLACK of room. */
u8 *pbt_put_text(u8 *p, const struct pbt_field *field, const void *record)
{
	struct pbt_span contents = pbt_contents(field, record);

	switch (field->kind) {
	case PBT_TEXT:
		return pbt_copy_text(p, contents, false);
	case PBT_TEXT_POINTER:
		return put_pointed_text(p, (const char *)(unsigned long)pbt_value(field, record));
	case PBT_CPUMASK:
		return p + scnprintf(p, pbt_text_max(field, record), "%*pbl",
				     min(contents.size * 8, nr_cpu_ids), contents.data);
	case PBT_ARRAY:
		return put_array(p, field, contents);
	case PBT_DEV:
		return put_decimal(p, new_encode_dev(pbt_value(field, record)), false);
	default:
		return put_decimal(p, pbt_value(field, record), field->kind == PBT_SIGNED);
	}
}
