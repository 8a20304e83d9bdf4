package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// view lays out what top shows.
type view struct {
	title string
	// before is nil until there are two readings.
	before, now *reading
	live        bool
	failure     error
}

const unknown = "-"

// Each ranking is one table.
var rankings = []struct {
	title, metric string
	format        func(float64) string
}{
	{"LOCK WAITERS", "jvm_lock_waiter_seconds_total", seconds},
	{"LOCK HOLDERS", "jvm_lock_holder_seconds_total", seconds},
	{"MOST COMPILED", "jvm_jit_method_compilations_total", count},
}

// lines returns the screen. The tables share what the summary leaves of height.
func (v view) lines(height int) []string {
	lines := append(v.heading(), "", v.row("PER SEC", "TOTAL", ""))
	for _, total := range []struct {
		name, metric string
		format       func(float64) string
	}{
		{"stopped at safepoints", "jvm_safepoint_seconds_total", seconds},
		{"in GC pauses", "jvm_gc_pause_seconds_sum", seconds},
		{"GC pauses", "jvm_gc_pause_seconds_count", count},
		{"JIT compilations", "jvm_jit_compilations_total", count},
		{"waiting for locks", "jvm_lock_wait_seconds_sum", seconds},
		{"on the CPU", "process_cpu_seconds_total", seconds},
	} {
		rate, sum := unknown, unknown
		if v.now.has(total.metric) {
			sum = total.format(v.now.sum(total.metric))
			if v.comparable() && v.before.has(total.metric) {
				rate = total.format(v.rate(v.before.sum(total.metric), v.now.sum(total.metric)))
			}
		}
		lines = append(lines, v.row(rate, sum, total.name))
	}
	rows := max((height-len(lines))/len(rankings)-2, 1)
	for _, ranking := range rankings {
		lines = append(lines, "", v.row("PER SEC", "TOTAL", ranking.title))
		lines = append(lines, v.ranked(ranking.metric, ranking.format, rows)...)
	}
	return lines
}

func (v view) heading() []string {
	r := v.now
	title := "goagent " + v.title
	if version := r.label("jvm_runtime_info", "version"); version != "" {
		title += fmt.Sprintf("  Java %.20s", version)
	}
	if v.live {
		title += "  (q quits)"
	}
	gauge := func(name string, format func(float64) string, label ...string) string {
		if !r.has(name) || r.sum(name, label...) < 0 {
			return unknown
		}
		return format(r.sum(name, label...))
	}
	return []string{title, "Status: " + v.status(), fmt.Sprintf("Heap: %s of %s   Threads: %s   Compiled code: %s",
		gauge("jvm_memory_used_bytes", mebibytes, "area", "heap"), gauge("jvm_memory_max_bytes", mebibytes, "area", "heap"),
		gauge("jvm_threads_current", count), gauge("jvm_jit_code_bytes", mebibytes))}
}

func (v view) status() string {
	r := v.now
	if v.failure != nil {
		return fmt.Sprintf("NO DATA since %s: %s", r.at.Format(time.TimeOnly), plain(v.failure.Error()))
	}
	var findings []string
	switch stall := r.sum("jvm_stall_seconds"); {
	case stall > 0:
		findings = append(findings, "STALLED for "+seconds(stall))
	case r.has("jvm_stall_seconds"):
		findings = append(findings, "no stall")
	default:
		findings = append(findings, "stalls are not watched")
	}
	if threads := r.sum("jvm_deadlocked_threads"); threads > 0 {
		findings = append(findings, count(threads)+" threads DEADLOCKED")
	}
	if r.has("jvm_jit_compiler_enabled") && r.sum("jvm_jit_compiler_enabled") == 0 {
		findings = append(findings, "the JIT is OFF")
	}
	for _, sample := range r.series["jvm_resource_exhausted_total"] {
		if sample.Value > 0 {
			findings = append(findings, "RAN OUT of "+labelOf(sample, "resource"))
		}
	}
	for _, sample := range r.series["goagent_probe_up"] {
		if sample.Value == 0 {
			findings = append(findings, "the "+labelOf(sample, "probe")+" probe is DOWN")
		}
	}
	return strings.Join(findings, "; ")
}

// comparable is false across a restart of the JVM.
func (v view) comparable() bool {
	return v.before != nil && v.failure == nil && v.before.sum("process_start_time_seconds") == v.now.sum("process_start_time_seconds")
}

func (v view) rate(before, now float64) float64 {
	return (now - before) / v.now.at.Sub(v.before.at).Seconds()
}

// ranked puts first what grew most since the last reading, and then the largest totals.
func (v view) ranked(metric string, format func(float64) string, limit int) (lines []string) {
	type entry struct {
		name, rateText string
		rate, total    float64
	}
	earlier := map[model.Fingerprint]float64{}
	if v.comparable() {
		for _, sample := range v.before.series[metric] {
			earlier[sample.Metric.Fingerprint()] = float64(sample.Value)
		}
	}
	var entries []entry
	for _, sample := range v.now.series[metric] {
		e := entry{name: labelOf(sample, "method"), rateText: unknown, total: float64(sample.Value)}
		if e.name == "other" || e.total == 0 {
			continue
		}
		if class := labelOf(sample, "class"); class != "" {
			e.name += " on " + class
		}
		// A new series has no rate: it may bring along a total that was summed under other.
		if before, seen := earlier[sample.Metric.Fingerprint()]; seen {
			e.rate = v.rate(before, e.total)
			e.rateText = format(e.rate)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.rate, a.rate), cmp.Compare(b.total, a.total), cmp.Compare(a.name, b.name))
	})
	for _, e := range entries[:min(limit, len(entries))] {
		lines = append(lines, v.row(e.rateText, format(e.total), e.name))
	}
	if lines == nil {
		return []string{v.row("", "", "(none reported)")}
	}
	return lines
}

func (v view) row(rate, total, name string) string {
	text := strings.TrimRight(fmt.Sprintf("%10s  %s", total, name), " ")
	if v.live {
		return fmt.Sprintf("%9s %s", rate, text)
	}
	return text
}

func seconds(value float64) string {
	switch {
	case value < 1:
		return fmt.Sprintf("%.1f ms", value*1000)
	case value < 1000:
		return fmt.Sprintf("%.2f s", value)
	}
	return fmt.Sprintf("%.0f s", value)
}

func count(value float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0")
}

func mebibytes(value float64) string { return fmt.Sprintf("%.1f MiB", value/(1<<20)) }
