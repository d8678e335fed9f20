/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SELECTION_H
#define PBT_SELECTION_H

#include "core/session.h"
#include "events/route/route.h"
#include "events/write/sched.h"

#define PBT_SEPARATORS		" \t\r\n,"

/* What a session wants: events, sources and triggers. Changed under pbt_config_lock. */
struct pbt_selection {
	struct pbt_session *session;
	struct pbt_instance *instance;	/* while @active, and until the rings are read */
	bool active;			/* the session records anything at all */
	struct pbt_pause pause;
	struct pbt_tally __percpu *unchosen;	/* births, renames and deaths */

	struct list_head subs;
	struct list_head retired;	/* subs that a probe may still be using */
	bool unsettled;			/* some sub was detached since the last commit */
	struct list_head triggers;
	struct pbt_scope scope;
};

/* Marks count as chosen in every session. */
static inline bool pbt_sub_chosen_by_user(const struct pbt_sub *sub)
{
	return sub->chosen && !sub->event->is_mark;
}

int pbt_selection_init(struct pbt_selection *selection, struct pbt_session *session);
void pbt_selection_destroy(struct pbt_selection *selection);

/* Each change, failed or not, is followed by pbt_selection_commit(). */
int pbt_selection_choose(struct pbt_selection *selection, const char *group, const char *name,
			 bool chosen);
void pbt_selection_choose_none(struct pbt_selection *selection);
int pbt_selection_filter(struct pbt_selection *selection, const char *group, const char *name,
			 const char *text);
int pbt_selection_enable_source(struct pbt_selection *selection, struct pbtrace_source *source,
				const char *config);
void pbt_selection_disable_sources(struct pbt_selection *selection, struct pbtrace_source *only);
void pbt_selection_commit(struct pbt_selection *selection);

struct pbt_selection *pbt_selection_of(struct pbtrace_instance *instance);
struct pbt_sub *pbt_selection_find(struct pbt_selection *selection, const char *group,
				   const char *name);
struct pbt_sub *pbt_selection_observe(struct pbt_selection *selection, const char *group,
				      const char *name, const char *filter, pbt_observe_t observe,
				      void *data);
void pbt_selection_pause_switches(struct pbt_selection *selection);
void pbt_selection_retire(struct pbt_sub *sub);
void pbt_selection_reroute(struct pbt_selection *selection);

#endif
