# SPDX-License-Identifier: GPL-2.0
"""Block requests as slices, on null_blk devices of known latency."""

import json
from typing import Any

import sources
from harness import Machine, Trace
from sources import DEFAULT, RECORD, SAVE

MS = 1_000_000


def requests(trace: Trace) -> list[Any]:
    return trace.query("""
        select slice.name, ts, dur, depth, tid, thread.name as thread,
            extract_arg(slice.arg_set_id, 'debug.dev') as dev,
            extract_arg(slice.arg_set_id, 'debug.sector') as sector,
            extract_arg(slice.arg_set_id, 'debug.bytes') as bytes
        from slice left join thread_track on thread_track.id = track_id left join thread using (utid)
        where category = 'block' order by ts""")


class Block(sources.SourceTest):
    machine = Machine(cpus=1, icount=True, disks_mb=(8,))

    def add_null_disk(self, options: str = "completion_nsec=5000000") -> None:
        self.guest.check(f"modprobe null_blk irqmode=2 {options}")
        self.addCleanup(self.guest.run, "rmmod null_blk")

    def test_overlapping_requests_for_one_sector(self) -> None:
        self.add_null_disk()
        pids = self.guest.check(f"""{RECORD} -e block -- sh -c '
            block_load /dev/nullb0 160 16 4096 0 & block_load /dev/nullb0 80 8 8192 0; wait'""")
        found = requests(self.clean_trace())
        self.assertEqual(len(found), 240)
        self.assertEqual({r.tid for r in found}, set(map(int, pids.split())))
        self.assertEqual(len({(r.tid, r.bytes) for r in found}), 2)
        self.assertEqual(sum(r.bytes for r in found), 160 * 4096 + 80 * 8192)
        self.assertEqual({(r.name, r.thread, r.sector, r.depth) for r in found},
                         {("READ", "block_load", 0, 0)})
        self.assertTrue(all(5 * MS <= r.dur < 6 * MS for r in found), {r.dur for r in found})
        self.assertEqual(max(sum(a.ts <= b.ts < a.ts + a.dur for a in found) for b in found), 24)
        summary = json.loads(self.guest.check("pbtrace summary --json /out/trace.pftrace"))
        self.assertIn('"count": 240', json.dumps(summary["block"]))

    def test_requests_that_complete_out_of_order(self) -> None:
        # A second disk answers at once, while the first still works.
        self.add_null_disk("completion_nsec=50000000")
        self.guest.check(f"""{RECORD} -e block -- sh -c '
            block_load /dev/nullb0 8 4 4096 8192 & block_load /dev/vda 64 4 512 8192; wait'""")
        found = requests(self.clean_trace())
        major, minor = (int(n, 16) for n in self.guest.check("stat -c '%t %T' /dev/nullb0").split())
        slow = [r for r in found if r.dev == major << 8 | minor]
        self.assertEqual([(r.sector, r.dur // MS) for r in slow], [(16 * i, 50) for i in range(8)])
        self.assertEqual(sorted(r.sector for r in found if r.bytes == 512),
                         [16 * i for i in range(64)])

    def test_the_submitter_is_charged_when_a_worker_issues(self) -> None:
        # Past its bandwidth the driver hands requests back, and a worker issues them again.
        self.add_null_disk("completion_nsec=100000 mbps=4")
        pid = int(self.guest.check(f"{RECORD} -e block -- block_load /dev/nullb0 200 32 4096 8192"))
        trace = self.clean_trace()
        self.assertGreater(trace.value(f"""
            select count(*) from ftrace_event join thread using (utid)
            where ftrace_event.name = 'block_rq_issue' and tid != {pid}"""), 0)
        self.assertEqual(sorted((r.tid, r.sector) for r in requests(trace)),
                         [(pid, 16 * i) for i in range(200)])

    def test_merged_writes_and_a_flush(self) -> None:
        self.guest.check(f"{RECORD} -e block -- dd if=/dev/zero of=/dev/vda bs=4096 count=8 conv=fsync")
        self.assertEqual([(r.name, r.thread, r.bytes) for r in requests(self.clean_trace())],
                         [("WRITE", "dd", 8 * 4096), ("FLUSH", "dd", 0)])

    def test_a_pid_filter_goes_by_the_submitter(self) -> None:
        self.add_null_disk()
        pid = int(self.guest.check(f"""
            block_load /dev/nullb0 1000000 4 512 0 &
            {RECORD} -F -e block -- block_load /dev/nullb0 40 4 4096 0
            kill $!; wait"""))
        self.assertEqual([(r.tid, r.bytes) for r in requests(self.clean_trace())], [(pid, 4096)] * 40)

    def test_sysfs_brings_the_slices_with_the_group(self) -> None:
        self.add_null_disk("completion_nsec=2000000000")
        enable = f"{DEFAULT}/events/block_requests/enable"
        states = self.guest.check(f"""
            echo 1 >{DEFAULT}/events/block/enable; cat {enable}
            block_load /dev/nullb0 3 3 4096 0 >/dev/null
            block_load /dev/nullb0 1 1 512 0 >/dev/null &
            until grep -q 1 /sys/block/nullb0/inflight; do usleep 1000; done
            {SAVE}; wait
            echo 0 >{DEFAULT}/events/block/enable; cat {enable}""")
        self.assertEqual(states.split(), ["1", "0"])
        # The last was still in flight.
        self.assertEqual([(r.bytes, r.dur // (1000 * MS)) for r in requests(self.clean_trace())],
                         [(4096, 2)] * 3 + [(512, -1)])

    def test_a_slice_is_kept_or_lost_whole(self) -> None:
        self.add_null_disk("completion_nsec=10000")
        self.guest.check(f"""
            echo 256 >{DEFAULT}/buffer_kb; echo block_requests >{DEFAULT}/set_event
            block_load /dev/nullb0 5000 16 512 0; {SAVE}""")
        kept, lost = self.stats()
        self.assertEqual(kept + lost, 5000)
        self.assertGreater(lost, 0)
        found = requests(self.clean_trace("trace.pftrace", *sources.LOSS))
        self.assertEqual([r.dur > 0 for r in found], [True] * kept)
