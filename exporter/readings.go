package exporter

import (
	"cmp"
	"slices"
	"time"

	"github.com/goagent/goagent/exporter/snapshot"
)

// readings looks samples up by metric name, as a dashboard does: the probes own the declarations.
type readings []snapshot.Sample

// named returns a metric's samples.
func (r readings) named(name string) readings {
	var found readings
	for _, sample := range r {
		if sample.Metric != nil && sample.Metric.Name == name {
			found = append(found, sample)
		}
	}
	return found
}

// where keeps the samples in which a label has the given value.
func (r readings) where(name, value string) readings {
	return slices.DeleteFunc(slices.Clone(r), func(sample snapshot.Sample) bool { return label(sample, name) != value })
}

// sum adds up the values, or the sums of summaries and histograms.
func (r readings) sum() (total float64) {
	for _, sample := range r {
		total += sample.Value
		if sample.Histogram != nil {
			total += sample.Histogram.Sum
		}
	}
	return total
}

// count adds up the counts of summaries and histograms.
func (r readings) count() (total float64) {
	for _, sample := range r {
		total += float64(sample.Count)
		if sample.Histogram != nil {
			total += float64(sample.Histogram.Count)
		}
	}
	return total
}

// topMethods returns the n largest samples that name a method.
func (r readings) topMethods(n int) readings {
	top := slices.DeleteFunc(slices.Clone(r), func(sample snapshot.Sample) bool { return label(sample, "method") == snapshot.Other })
	slices.SortStableFunc(top, func(a, b snapshot.Sample) int { return cmp.Compare(b.Value, a.Value) })
	return top[:min(n, len(top))]
}

func (r readings) stall() time.Duration {
	return time.Duration(r.named("jvm_stall_seconds").sum() * float64(time.Second))
}

func label(sample snapshot.Sample, name string) string {
	if i := slices.Index(sample.Metric.Labels, name); i >= 0 && i < len(sample.Labels) {
		return sample.Labels[i]
	}
	return ""
}
