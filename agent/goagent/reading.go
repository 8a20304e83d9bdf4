package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const scrapePatience = 10 * time.Second

// reading is one scrape, with histograms as their _sum, _count and _bucket series.
type reading struct {
	at     time.Time
	series map[string]model.Vector
}

func scrape(ctx context.Context, c *client) (*reading, error) {
	body, err := c.get(ctx, "/metrics", scrapePatience)
	if err != nil {
		return nil, err
	}
	r := parseReading(body, time.Now())
	if r.series["goagent_build_info"] == nil {
		return nil, fmt.Errorf("%s is not a goagent: its /metrics has no goagent_build_info", c)
	}
	return r, nil
}

// parseReading returns no series for text that is not metrics.
func parseReading(text []byte, at time.Time) *reading {
	r := &reading{at: at, series: map[string]model.Vector{}}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return r
	}
	for _, family := range families {
		samples, _ := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family) // The parser gives only known types.
		for _, sample := range samples {
			name := string(sample.Metric[model.MetricNameLabel])
			r.series[name] = append(r.series[name], sample)
		}
	}
	return r
}

// sum adds up a metric's series, or those with one label and value.
func (r *reading) sum(name string, label ...string) (total float64) {
	for _, sample := range r.series[name] {
		if len(label) == 0 || labelOf(sample, label[0]) == label[1] {
			total += float64(sample.Value)
		}
	}
	return total
}

func (r *reading) has(name string) bool { return r.series[name] != nil }

func (r *reading) label(name, label string) string {
	if !r.has(name) {
		return ""
	}
	return labelOf(r.series[name][0], label)
}

func labelOf(sample *model.Sample, name string) string {
	return plain(string(sample.Metric[model.LabelName(name)]))
}
