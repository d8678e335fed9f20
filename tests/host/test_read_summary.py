# SPDX-License-Identifier: GPL-2.0
"""pbtrace summary."""

from read_support import traces
from read_support.case import ReadTest
from read_support.traces import START, bundle, event, message, switch


class Summary(ReadTest):
    def test_threads_cpus_and_counts_equal_perfettos(self) -> None:
        path = self.write(traces.busy_machine(seed=7, steps=30_000))
        trace, summary = self.perfetto(path), self.summary(path)
        trace.assert_clean()
        self.assert_threads_equal_perfettos(path, trace)
        self.assertEqual({cpu["cpu"]: cpu["busy_ns"] for cpu in summary["cpus"]}, dict(trace.query("""
            select cpu, sum(iif(dur < 0, trace_end() - ts, dur))
            from sched join thread using (utid) where tid != 0 group by cpu""")))
        self.assertEqual({row["event"]: row["count"] for row in summary["event_counts"]},
                         dict(trace.query("select name, count(*) from ftrace_event group by 1")))

    def test_p99_is_exact_over_many_wakeups(self) -> None:
        waits = [(n * 7919) % 1000 * 100_003 for n in range(1000)]
        events, time = [], START
        for wait in waits:
            events += [event(time, 0, 20, message("a", 100)), switch(time + wait, 0, 0, 100),
                       switch(time + wait + 1, 100, 1, 0)]
            time += wait + 2
        latency = self.summary(self.write([bundle(0, *events)]))["threads"][0]["latency"]
        self.assertEqual((latency["p99_ns"], latency["worst_ns"]), (sorted(waits)[989], max(waits)))

    def test_the_worst_wait_names_what_ran_instead(self) -> None:
        names = {100: "victim", 200: "hog", 300: "brief"}
        path = self.write([bundle(
            2, switch(START, 0, 0, 200, names), event(START + 1000, 200, 20, message("victim", 100)),
            switch(START + 5_000_000, 200, 0, 300, names),
            switch(START + 5_001_000, 300, 1, 100, names))])
        self.assertRegex(self.output("summary", path),
                         r"victim-100 +1 +5.00 ms +5.00 ms +5.00 ms +5.000001000 +2 +hog-200\n")

    def test_a_thread_that_never_leaves_its_cpu_is_still_charged(self) -> None:
        path = self.write([bundle(0, switch(START, 0, 0, 100, {100: "spinner"})),
                           bundle(1, event(START + 2_000_000, 0, 24, message(1)))])
        self.assertRegex(self.output("summary", path), r"spinner-100 +2.00 ms +100.0%")

    def test_syscalls_interrupts_and_block_requests(self) -> None:
        path = self.write(traces.operations())
        summary = self.summary(path)
        worst = {key: [(row["name"], row["worst_ns"]) for row in summary[key]["by_name"]]
                 for key in ("syscalls", "interrupts", "block")}
        self.assertEqual(worst, {
            "syscalls": [("getpid", 700), (f"32-bit call {traces.GETPID}", 10)],
            "interrupts": [("softirq NET_RX", 300), ("irq 9 eth0", 20)],
            "block": [("8,16", 8000)]})
        self.assertEqual([(row["sector"], row["duration_ns"], row["thread"]["comm"])
                          for row in summary["block"]["slowest"]],
                         [(64, 8000, "reader"), (128, 1000, "reader")])
        self.assertRegex(self.output("summary", path), r"512 ns \.\. 1.02 us +1 #{40}\n")

    def test_block_tracepoints_stand_in_for_slices(self) -> None:
        path = self.write([bundle(0, event(START, 7, 45, message(0x801, 64, 8, 4096)),
                                  event(START + 10, 7, 45, message(0x801, 72, 8, 4096)),
                                  event(START + 500, 0, 125, message(0x801, 64, 8)))])
        request, = self.summary(path)["block"]["slowest"]
        self.assertEqual((request["name"], request["sector"], request["duration_ns"]),
                         ("8,1", 64, 500))

    def test_losses_add_up_and_no_wait_is_measured_across_one(self) -> None:
        path = self.write(traces.with_gaps())
        summary = self.summary(path)
        self.assertEqual([(cpu["events"], cpu["lost"]) for cpu in summary["cpus"]], [(3, 25), (1, 7)])
        self.assertEqual((summary["left_out"], summary["latency_histogram"]), (1, []))
        self.assertIn("32 lost", self.output("summary", path))

    def test_top_limits_the_tables(self) -> None:
        path = self.write(traces.busy_machine(seed=8, steps=500))
        self.assertIn("more; --top shows them", self.output("summary", "-n", "2", path))
        self.assertNotIn("--top", self.output("summary", "--top", "ALL", path))

    def test_a_trace_without_events(self) -> None:
        self.assertIn("0 events", self.output("summary", self.write(traces.header())))
