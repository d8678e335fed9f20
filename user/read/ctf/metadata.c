// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/units.h"
#include "read/ctf/folder.h"
#include "read/ctf/metadata.h"

#define IDENTIFIER_MAX 128

/* Escaped for a terminal first, since readers print these names as they are. */
static void write_string(FILE *file, const char *key, const char *value)
{
	char safe[ESCAPED_MAX(POOL_NAME_MAX)];
	const char *end = escape(safe, value, strlen(value));

	fprintf(file, "\t%s = \"", key);
	for (const char *c = safe; c < end; c++) {
		if (*c == '"' || *c == '\\')
			fputc('\\', file);
		fputc(*c, file);
	}
	fputs("\";\n", file);
}

static void write_aliases(FILE *file)
{
	static const unsigned int widths[] = { HEADER_ID_BITS, 8, 32, 64 };

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		fprintf(file,
			"typealias integer { size = %u; align = %u; signed = false; } := uint%u_t;\n",
			widths[i], widths[i] % 8 ? 1 : 8, widths[i]);
}

static void write_trace(FILE *file, const struct ctf_format *format)
{
	fputs("\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tuuid = \"", file);
	for (int i = 0; i < CTF_UUID_SIZE; i++)
		fprintf(file, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
			format->uuid[i]);
	fprintf(file, "\";\n\tbyte_order = %s;\n", format->big_endian ? "be" : "le");
	fputs("\tpacket.header := struct {\n"
	      "\t\tuint32_t magic;\n"
	      "\t\tuint8_t uuid[16];\n"
	      "\t\tuint32_t stream_id;\n"
	      "\t\tuint64_t stream_instance_id;\n"
	      "\t};\n};\n", file);
}

/* Trace Compass chooses its event names by the tracer's name and version. */
static void write_environment(FILE *file, const struct trace_info *info)
{
	fputs("\nenv {\n", file);
	if (*info->hostname)
		write_string(file, "hostname", info->hostname);
	write_string(file, "domain", "kernel");
	write_string(file, "sysname", "Linux");
	write_string(file, "kernel_release", info->release);
	write_string(file, "kernel_version", info->version);
	write_string(file, "tracer_name", "lttng-modules");
	fputs("\ttracer_major = 2;\n\ttracer_minor = 13;\n\ttracer_patchlevel = 0;\n", file);
	write_string(file, "exported_by", "pbtrace " PBTRACE_VERSION);
	fputs("};\n", file);
}

static void write_clock(FILE *file, const struct trace_info *info)
{
	static const unsigned int widths[] = { HEADER_TIME_BITS, 64 };

	fputs("\nclock {\n", file);
	write_string(file, "name", "monotonic");
	write_string(file, "description", "CLOCK_BOOTTIME");
	fprintf(file, "\tfreq = %llu;\n\toffset = %" PRIu64 ";\n};\n\n", NSEC_PER_SEC,
		info->boot_time);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		fprintf(file, "typealias integer {\n"
			"\tsize = %u; align = %u; signed = false; map = clock.monotonic.value;\n"
			"} := uint%u_clock_monotonic_t;\n",
			widths[i], widths[i] % 8 ? 1 : 8, widths[i]);
}

static void write_event_header(FILE *file)
{
	fputs("\nstruct event_header_compact {\n"
	      "\tenum : uint5_t { compact = 0 ... 30, extended = 31 } id;\n"
	      "\tvariant <id> {\n"
	      "\t\tstruct { uint27_clock_monotonic_t timestamp; } compact;\n"
	      "\t\tstruct { uint32_t id; uint64_clock_monotonic_t timestamp; } extended;\n"
	      "\t} v;\n"
	      "} align(8);\n", file);
}

static void write_stream_class(FILE *file, unsigned int id)
{
	fprintf(file, "\nstream {\n\tid = %u;\n", id);
	fputs("\tevent.header := struct event_header_compact;\n"
	      "\tpacket.context := struct {\n"
	      "\t\tuint64_clock_monotonic_t timestamp_begin;\n"
	      "\t\tuint64_clock_monotonic_t timestamp_end;\n"
	      "\t\tuint64_t content_size;\n"
	      "\t\tuint64_t packet_size;\n"
	      "\t\tuint64_t packet_seq_num;\n"
	      "\t\tuint64_t events_discarded;\n", file);
	if (id == STREAM_CLASS_CPU)
		fputs("\t\tuint32_t cpu_id;\n", file);
	fputs("\t};\n"
	      "\tevent.context := struct {\n"
	      "\t\tinteger { size = 32; align = 8; signed = true; } _tid;\n"
	      "\t};\n};\n", file);
}

static void write_column_type(FILE *file, const struct ctf_column *column)
{
	switch (column->encoding) {
	case COLUMN_FLOAT:
		fputs("floating_point { exp_dig = 8; mant_dig = 24; align = 8; }", file);
		break;
	case COLUMN_DOUBLE:
		fputs("floating_point { exp_dig = 11; mant_dig = 53; align = 8; }", file);
		break;
	case COLUMN_STRING:
	case COLUMN_HEX_STRING:
		fputs("string", file);
		break;
	default:
		fprintf(file, "integer { size = %d; align = 8; signed = %s; base = %d; }",
			column->encoding == COLUMN_INT64 ? 64 : 32,
			column->is_signed ? "true" : "false", column->is_hex ? 16 : 10);
	}
}

struct identifier {
	/* Each rival among the other columns may add an underscore. */
	char text[IDENTIFIER_MAX + FIELD_SLOTS + 1];
};

static bool is_taken(const struct identifier *names, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++)
		if (!strcmp(names[i].text, names[index].text))
			return true;
	return false;
}

/* Makes a C identifier of @name that differs from those before it. */
static void choose_identifier(struct identifier *names, unsigned int index, const char *name)
{
	char *text = names[index].text;

	memset(&names[index], 0, sizeof(names[index]));
	text_copy(text, IDENTIFIER_MAX, text_of(*name ? name : "unnamed"));
	for (char *c = text; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = '_';
	/* With the underscore that is to lead them, these would be keywords. */
	if (!strcmp(text, "Bool") || !strcmp(text, "Complex") || !strcmp(text, "Imaginary"))
		strcat(text, "_");
	while (is_taken(names, index))
		strcat(text, "_");
}

static void write_class(FILE *file, const struct ctf_class *class)
{
	struct identifier names[FIELD_SLOTS];

	fputs("\nevent {\n", file);
	write_string(file, "name", class->name);
	fprintf(file, "\tid = %u;\n\tstream_id = %u;\n\tfields := struct {\n", class->id,
		class->stream_class);
	for (unsigned int i = 0; i < class->nr_columns; i++) {
		choose_identifier(names, i, class->columns[i].name);
		fputs("\t\t", file);
		write_column_type(file, &class->columns[i]);
		/* Readers drop the underscore, which keeps a name from being a keyword. */
		fprintf(file, " _%s;\n", names[i].text);
	}
	fputs("\t};\n};\n", file);
}

void metadata_write(const struct ctf_format *format, const struct ctf_classes *classes)
{
	FILE *file = must(fdopen(folder_create("metadata"), "w"));

	fputs("/* CTF 1.8 */\n\n", file);
	write_aliases(file);
	write_trace(file, format);
	write_environment(file, &classes->reader->info);
	write_clock(file, &classes->reader->info);
	write_event_header(file);
	for (unsigned int id = 0; id < NR_STREAM_CLASSES; id++)
		write_stream_class(file, id);
	for (uint32_t id = 0; id < classes->count; id++)
		write_class(file, classes->all[id]);
	if (fflush(file) || ferror(file) || fclose(file))
		folder_write_failed("metadata");
}
