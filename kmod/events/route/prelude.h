/* SPDX-License-Identifier: GPL-2.0 */
/* What an event header takes for granted from the one file that normally expands it. */
#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/trace_events.h>

#if defined(PBT_HEADER_sched)
#include <linux/kthread.h>
#include "events/route/inline_sched.h"

#elif defined(PBT_HEADER_syscalls)
#include "events/route/inline_syscall.h"

#elif defined(PBT_HEADER_cgroup)
#include <linux/cgroup.h>

#elif defined(PBT_HEADER_kmem)
#define PBT_SLAB_kmem_cache_alloc 1
#define PBT_SLAB_kmem_cache_free 1

#elif defined(PBT_HEADER_block)
#include <linux/blk-mq.h>
#include <linux/blktrace_api.h>

#elif defined(PBT_HEADER_writeback) || defined(PBT_HEADER_filemap)
#include <linux/backing-dev.h>
#include <linux/pagemap.h>

#elif defined(PBT_HEADER_vmscan) || defined(PBT_HEADER_compaction)
#include <linux/compaction.h>
#include <linux/mm_inline.h>
#include <linux/swap.h>
struct compact_control;

#elif defined(PBT_HEADER_dma_fence)
#include <linux/dma-fence.h>

#elif defined(PBT_HEADER_net) || defined(PBT_HEADER_skb) || defined(PBT_HEADER_sock) || \
	defined(PBT_HEADER_tcp) || defined(PBT_HEADER_udp) || defined(PBT_HEADER_napi)
#include <linux/udp.h>
#include <net/tcp.h>
#endif
