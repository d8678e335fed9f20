/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The protocol of one CPU's ring, for spin. Documentation/ring.md explains it.
 *
 * Two nested writers fill and publish chunks, overwriting the oldest, while a
 * snapshot copies any chunk and a consumer arrives at any moment. Runs are one
 * chunk long.
 *
 * spin keeps each process in program order, as the barriers do. Each BREAK_ name
 * allows the reordering that one of them forbids, and must lead to an error.
 */
#define CHUNKS	2
#define EVENTS	3
#define NONE	255

/* Mapped. A chunk is two words, so that it can be torn. */
byte first_word[CHUNKS], second_word[CHUNKS], slot[CHUNKS], head, tail;

/* The kernel's own. */
byte released, overwritten, lost;
bool overwrite = true, entered, taken[CHUNKS];

/* Only for the checks. */
byte written, consumed, writers_done, published_at[EVENTS];

inline enter() { atomic { !entered -> entered = true } }
inline leave() { entered = false }

inline retire() {
	taken[slot[tail % CHUNKS]] = false;
	tail++
}

inline take() {
	if
	:: tail < released -> retire()
	:: else ->
		if
		:: overwrite && tail != head && taken[0] && taken[1] ->
			overwritten++;
#ifdef BREAK_RETIRE
			first_word[slot[tail % CHUNKS]] = event;
#endif
			retire()
		:: else
		fi
	fi;
	atomic {
		chunk = (!taken[0] -> 0 : (!taken[1] -> 1 : NONE));
		if
		:: chunk != NONE -> taken[chunk] = true
		:: else -> lost++
		fi
	}
}

active [2] proctype writer() {
	byte event, chunk;

	do
	:: atomic { written < EVENTS -> written++; event = written };
		enter(); take(); leave();
		if
		:: chunk != NONE ->
			first_word[chunk] = event;
#ifndef BREAK_PUBLISH
			second_word[chunk] = event;
#endif
			enter();
			atomic { slot[head % CHUNKS] = chunk; published_at[head] = event };
			head++;
#ifdef BREAK_PUBLISH
			second_word[chunk] = event;
#endif
			leave()
		:: else
		fi;
		atomic { event = 0; chunk = 0 }	/* fewer states */
	:: written == EVENTS -> break
	od;
	writers_done++
}

inline copy() {
	chunk = slot[at % CHUNKS];
	first = first_word[chunk];
	second = second_word[chunk]
}

#define is_whole (first == published_at[at] && second == first)

active proctype snapshot() {
	byte at, chunk, first, second;
	bool intact;

end:	atomic { head > 0 -> select (at : 0 .. head - 1) };
#ifdef BREAK_INTACT
	intact = at >= tail;
	copy();
#else
	copy();
	intact = at >= tail;
#endif
	assert(!intact || is_whole)
}

active proctype consumer() {
	byte at, chunk, first, second;

	overwrite = false;
#ifndef BREAK_HANDOVER
	!entered;	/* the interrupt that the kernel sends gets through */
#endif
	at = tail;
	do
	:: at < head ->
#ifdef BREAK_RELEASE
		released = at + 1;
#endif
		copy();
		atomic { assert(is_whole); consumed++; at++; chunk = 0; first = 0; second = 0 };
		released = at
	:: writers_done == 2 && at == head -> break
	od;
	assert(consumed + overwritten + lost == EVENTS)
}
