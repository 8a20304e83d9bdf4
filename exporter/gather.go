package exporter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"

	"github.com/goagent/goagent/exporter/snapshot"
)

// gatherer turns the board's samples into metric families. It reuses them from scrape to scrape,
// because garbage becomes resident memory: a result is valid until the next call.
type gatherer struct {
	board *snapshot.Board
	log   *logger

	byName   map[string]*family
	sorted   []*family
	result   []*dto.MetricFamily
	reported map[string]bool
}

// family collects the samples of one metric.
type family struct {
	metric  *snapshot.Metric
	samples []*snapshot.Sample
	series  []*series
	message dto.MetricFamily
}

// Gather never fails. A sample that cannot be served is left out and logged once.
func (g *gatherer) Gather() ([]*dto.MetricFamily, error) {
	for _, f := range g.sorted {
		f.samples = f.samples[:0]
	}
	samples := g.board.Samples()
	for i := range samples {
		if err := g.file(&samples[i]); err != nil {
			g.reportOnce(err.Error())
		}
	}
	g.result = g.result[:0]
	for _, f := range g.sorted {
		if len(f.samples) > 0 {
			g.result = append(g.result, f.build())
		}
	}
	return g.result, nil
}

func (g *gatherer) reportOnce(problem string) {
	if g.reported == nil {
		g.reported = map[string]bool{}
	}
	if !g.reported[problem] {
		g.reported[problem] = true
		g.log.printf("left out of /metrics: %s", problem)
	}
}

func (g *gatherer) file(sample *snapshot.Sample) error {
	if sample.Metric == nil {
		return errors.New("a sample has no metric")
	}
	f, err := g.familyOf(sample.Metric)
	if err == nil {
		err = f.add(sample)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", sample.Metric.Name, err)
	}
	return nil
}

func (g *gatherer) familyOf(metric *snapshot.Metric) (*family, error) {
	if f := g.byName[metric.Name]; f != nil {
		return f, nil
	}
	f, err := newFamily(metric)
	if err != nil {
		return nil, err
	}
	if g.byName == nil {
		g.byName = map[string]*family{}
	}
	g.byName[metric.Name] = f
	i, _ := slices.BinarySearchFunc(g.sorted, f, func(a, b *family) int { return cmp.Compare(a.metric.Name, b.metric.Name) })
	g.sorted = slices.Insert(g.sorted, i, f)
	return f, nil
}

func newFamily(metric *snapshot.Metric) (*family, error) {
	kind, reserved := dto.MetricType_COUNTER, ""
	switch metric.Type {
	case snapshot.TypeCounter:
	case snapshot.TypeGauge:
		kind = dto.MetricType_GAUGE
	case snapshot.TypeSummary:
		kind, reserved = dto.MetricType_SUMMARY, model.QuantileLabel
	case snapshot.TypeHistogram:
		kind, reserved = dto.MetricType_HISTOGRAM, model.BucketLabel
	default:
		return nil, fmt.Errorf("unknown type %q", metric.Type)
	}
	if !model.LegacyValidation.IsValidMetricName(metric.Name) {
		return nil, errors.New("invalid metric name")
	}
	for i, name := range metric.Labels {
		if !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix) ||
			name == reserved || slices.Contains(metric.Labels[:i], name) {
			return nil, fmt.Errorf("invalid or repeated label name %q", name)
		}
	}
	return &family{
		metric:  metric,
		message: dto.MetricFamily{Name: &metric.Name, Help: new(cleanText(metric.Help)), Type: &kind},
	}, nil
}

func (f *family) add(sample *snapshot.Sample) error {
	switch metric := sample.Metric; {
	case metric != f.metric && (metric.Type != f.metric.Type || !slices.Equal(metric.Labels, f.metric.Labels)):
		return errors.New("declared twice, with different types or labels")
	case len(sample.Labels) != len(metric.Labels):
		return errors.New("a sample has the wrong number of labels")
	case metric.Type == snapshot.TypeHistogram && sample.Histogram == nil:
		return errors.New("a sample has no histogram")
	case metric.Type == snapshot.TypeCounter && !(sample.Value >= 0):
		return errors.New("a counter is negative or not a number")
	}
	for i, value := range sample.Labels {
		if cleaned := cleanText(value); cleaned != value {
			sample.Labels = slices.Clone(sample.Labels) // The probe owns the original.
			sample.Labels[i] = cleaned
		}
	}
	f.samples = append(f.samples, sample)
	return nil
}

func (f *family) build() *dto.MetricFamily {
	slices.SortStableFunc(f.samples, func(a, b *snapshot.Sample) int { return slices.Compare(a.Labels, b.Labels) })
	f.message.Metric = f.message.Metric[:0]
	for rest := f.samples; len(rest) > 0; {
		sample := rest[0]
		for rest = rest[1:]; len(rest) > 0 && slices.Equal(rest[0].Labels, sample.Labels); rest = rest[1:] {
			merge(sample, rest[0])
		}
		i := len(f.message.Metric)
		if i == len(f.series) {
			f.series = append(f.series, newSeries(f.metric))
		}
		f.message.Metric = append(f.message.Metric, f.series[i].set(sample))
	}
	return &f.message
}

// merge folds a sample into one with the same labels. Totals add up, and a gauge keeps its first value.
func merge(into, sample *snapshot.Sample) {
	switch into.Metric.Type {
	case snapshot.TypeCounter, snapshot.TypeSummary:
		into.Value += sample.Value
		into.Count += sample.Count
	case snapshot.TypeHistogram:
		into.Histogram = addHistograms(into.Histogram, sample.Histogram)
	case snapshot.TypeGauge:
	}
}

func addHistograms(a, b *snapshot.Histogram) *snapshot.Histogram {
	sum := *a
	sum.Count += b.Count
	sum.Sum += b.Sum
	sum.Zero += b.Zero
	for i, count := range b.Classic {
		sum.Classic[i] += count
	}
	for i, count := range &b.Native {
		sum.Native[i] += count
	}
	return &sum
}
