package exporter

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/goagent/goagent/exporter/snapshot"
)

// scraper serves /metrics. Scrapes take turns, so that all share one set of buffers.
type scraper struct {
	turn    slots
	encoder http.Handler
	encoded bufferedResponse
	packed  bytes.Buffer
	// packer replaces promhttp's gzip, whose level is slower and whose pooled buffers the collector drops.
	packer *gzip.Writer
}

func newScraper(board *snapshot.Board, goMetrics bool, log *logger) *scraper {
	var source prometheus.Gatherer = &gatherer{board: board, log: log}
	if goMetrics {
		source = withGoMetrics(source)
	}
	return &scraper{turn: make(slots, 1), encoder: promhttp.HandlerFor(source, promhttp.HandlerOpts{
		ErrorLog: log, ErrorHandling: promhttp.ContinueOnError, EnableOpenMetrics: true, DisableCompression: true,
	})}
}

// Println takes promhttp's messages.
func (l *logger) Println(values ...any) { l.printf("%s", fmt.Sprintln(values...)) }

func withGoMetrics(source prometheus.Gatherer) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGoCollector()) //nolint:staticcheck // Its successor's package would link in database/sql.
	return prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		own, err := registry.Gather()
		families, _ := source.Gather()
		return slices.Concat(own, families), err // go_ sorts before goagent_.
	})
}

func (s *scraper) serve(w http.ResponseWriter, r *http.Request) error {
	return respond(w, r, s.turn, "", func() ([]byte, error) {
		s.encoded.Reset()
		s.encoded.header = w.Header()
		s.encoder.ServeHTTP(&s.encoded, r)
		w.Header().Add("Vary", "Accept-Encoding")
		if !acceptsGzip(r) {
			return bytes.Clone(s.encoded.Bytes()), nil
		}
		w.Header().Set("Content-Encoding", "gzip")
		return bytes.Clone(s.pack(s.encoded.Bytes())), nil
	})
}

// pack ignores errors: the level is valid, and a bytes.Buffer takes every write.
func (s *scraper) pack(body []byte) []byte {
	if s.packer == nil {
		s.packer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
	}
	s.packed.Reset()
	s.packer.Reset(&s.packed)
	_, _ = s.packer.Write(body)
	_ = s.packer.Close()
	return s.packed.Bytes()
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		if coding, parameter, _ := strings.Cut(offer, ";"); strings.TrimSpace(coding) == "gzip" {
			quality, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(parameter), "q="), 64)
			return err != nil || quality > 0
		}
	}
	return false
}

// bufferedResponse collects promhttp's output. The status is always 200: the gatherer never fails.
type bufferedResponse struct {
	bytes.Buffer
	header http.Header
}

func (b *bufferedResponse) Header() http.Header { return b.header }
func (b *bufferedResponse) WriteHeader(int)     {}
