package exporter

import (
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/goagent/goagent/exporter/snapshot"
)

const topRows = 6

func (s *routes) statusPage() (string, markup) {
	now, probes := readings(s.board.Samples()), s.board.Statuses()
	health, verdict := s.verdict(now, probes)
	pid := strconv.Itoa(os.Getpid())
	return verdict + " · JVM " + pid + " · goagent", htmlf(`
<header><div><h1>JVM %s</h1><p id="runtime">%s</p></div><span id="health" class="badge %s">%s</span></header>
<div class="tiles">%s</div>
<div class="columns">%s%s%s%s%s%s</div>
<footer>goagent %s · totals are since the agent started · %s</footer>`,
		pid, describeRuntime(now), health, verdict, tiles(now),
		section("holders", "Lock holders, by the time others waited", lockRows(now.named("jvm_lock_holder_seconds_total")), "No holder has been seen."),
		section("waiters", "Lock waiters", lockRows(now.named("jvm_lock_waiter_seconds_total")), "No wait has been seen."),
		section("recompiled", "Methods recompiled most", compilationRows(now), "No recompilation has been seen."),
		section("memory", "Memory pools", poolRows(now), "No probe reports memory."),
		section("probes", "Probes", probeRows(probes), "There are no probes."),
		section("routes", "Routes", s.routeRows(), ""),
		s.board.Version, time.Now().UTC().Format("2006-01-02 15:04:05 UTC"))
}

// verdict returns the worst thing that is true of the JVM now, and a class to colour it.
func (s *routes) verdict(now readings, probes []snapshot.Status) (class, text string) {
	if stall := now.stall(); stall > s.stallThreshold {
		return "down", "Stalled for " + formatSeconds(stall.Seconds())
	}
	if threads := now.named("jvm_deadlocked_threads").sum(); threads > 0 {
		return "down", "Deadlock: " + formatCount(threads) + " threads"
	}
	if compiler := now.named("jvm_jit_compiler_enabled"); len(compiler) > 0 && compiler.sum() == 0 {
		return "warn", "The JIT compiler is off"
	}
	for _, probe := range probes {
		if probe.State == snapshot.Down {
			return "warn", "The " + probe.Name + " probe is down"
		}
	}
	return "up", "Healthy"
}

func describeRuntime(now readings) string {
	description := "Java"
	for _, info := range now.named("jvm_runtime_info") {
		description = label(info, "runtime") + " " + label(info, "version") + " · " + label(info, "vendor")
	}
	for _, start := range now.named("process_start_time_seconds") {
		description += " · up " + formatSeconds(float64(time.Now().UnixMilli())/1000-start.Value)
	}
	return description
}

func tiles(now readings) markup {
	heap := now.named("jvm_memory_used_bytes").where("area", "heap")
	heapMax := now.named("jvm_memory_max_bytes").where("area", "heap").sum()
	pauses, waits := now.named("jvm_gc_pause_seconds"), now.named("jvm_lock_wait_seconds")
	return tile("Heap", heap, formatBytes, htmlf("%s%s", ofLimit(heapMax), meter(heap.sum(), heapMax))) +
		tile("Current stall", now.named("jvm_stall_seconds"), formatSeconds,
			detail(now.named("jvm_safepoint_seconds_total"), formatSeconds, "at safepoints")) +
		tile("GC pauses", pauses, formatSeconds, htmlf("in %s pauses", formatCount(pauses.count()))) +
		tile("Lock waits", waits, formatSeconds, htmlf("in %s waits", formatCount(waits.count()))) +
		tile("Compilations", now.named("jvm_jit_compilations_total"), formatCount,
			detail(now.named("jvm_jit_code_bytes"), formatBytes, "of live code")) +
		tile("Threads", now.named("jvm_threads_current"), formatCount, detail(now.named("jvm_threads_peak"), formatCount, "at the peak"))
}

// tile shows a dash where no probe reports the figure: a zero would be a wrong number.
func tile(title string, samples readings, format func(float64) string, note markup) markup {
	figure := format(samples.sum())
	if len(samples) == 0 {
		figure, note = "–", "not reported"
	}
	return htmlf(`<div class="tile"><h2>%s</h2><strong>%s</strong><div class="note">%s</div></div>`, title, figure, note)
}

func detail(samples readings, format func(float64) string, suffix string) markup {
	if len(samples) == 0 {
		return ""
	}
	return htmlf("%s %s", format(samples.sum()), suffix)
}

// ofLimit is empty for a pool without a limit, whose maximum is -1.
func ofLimit(bytes float64) string {
	if bytes <= 0 {
		return ""
	}
	return " of " + formatBytes(bytes)
}

func lockRows(samples readings) (rows markup) {
	for _, sample := range samples.topMethods(topRows) {
		rows += htmlf(`<tr><td><code>%s</code><div class="note">%s · %s</div></td><td class="figure">%s%s</td></tr>`,
			label(sample, "method"), label(sample, "class"), label(sample, "kind"),
			formatSeconds(sample.Value), meter(sample.Value, samples.sum()))
	}
	return rows
}

func compilationRows(now readings) (rows markup) {
	for _, sample := range now.named("jvm_jit_method_recompilations_total").topMethods(topRows) {
		method := label(sample, "method")
		rows += htmlf(`<tr><td><a href="debug/jit?method=%s"><code>%s</code></a></td><td class="figure">%s</td></tr>`,
			url.QueryEscape(method), method, formatCount(sample.Value))
	}
	return rows
}

func poolRows(now readings) (rows markup) {
	limits := now.named("jvm_memory_pool_max_bytes")
	for _, used := range now.named("jvm_memory_pool_used_bytes") {
		pool := label(used, "pool")
		limit := limits.where("pool", pool).sum()
		rows += htmlf(`<tr><td>%s</td><td class="figure">%s<span class="note">%s</span>%s</td></tr>`,
			pool, formatBytes(used.Value), ofLimit(limit), meter(used.Value, limit))
	}
	return rows
}

func probeRows(probes []snapshot.Status) (rows markup) {
	for _, probe := range probes {
		var notes markup
		if probe.Reason != "" {
			notes = htmlf(`<div class="reason">%s</div>`, probe.Reason)
		}
		if probe.State == snapshot.Up && probe.Age > 2*time.Second {
			notes += htmlf(`<div class="reason">Its values are %s old.</div>`, formatSeconds(probe.Age.Seconds()))
		}
		rows += htmlf(`<tr><td><b>%s</b> <span class="badge %s">%s</span><div class="note">%s</div>%s</td></tr>`,
			probe.Name, probe.State, probe.State, probe.Summary, notes)
	}
	return rows
}
