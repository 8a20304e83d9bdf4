package exporter

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/goagent/goagent/exporter/snapshot"
)

// scraper serves /metrics. Scrapes take turns, so that all share one set of buffers.
type scraper struct {
	turn     slots
	gatherer gatherer
	// registry has the metrics of the agent's own runtime, if they are wanted.
	registry        *prometheus.Registry
	encoded, packed bytes.Buffer
}

func newScraper(board *snapshot.Board, goMetrics bool, log *logger) *scraper {
	s := &scraper{turn: make(slots, 1), gatherer: gatherer{board: board, log: log}}
	if goMetrics {
		s.registry = prometheus.NewRegistry()
		s.registry.MustRegister(prometheus.NewGoCollector()) //nolint:staticcheck // Its successor's package would link in database/sql.
	}
	return s
}

func (s *scraper) serve(w http.ResponseWriter, r *http.Request) error {
	format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultOpenMetricsAcceptedFormats()...)
	return respond(w, r, s.turn, string(format), func() ([]byte, error) {
		body, err := s.encode(format, r.URL.Query()["name[]"])
		w.Header().Add("Vary", "Accept-Encoding")
		if err == nil && acceptsGzip(r) {
			w.Header().Set("Content-Encoding", "gzip")
			body = s.pack(body)
		}
		return bytes.Clone(body), err
	})
}

// encode writes the named metrics, or all if there are no names.
func (s *scraper) encode(format expfmt.Format, names []string) ([]byte, error) {
	isWanted := func(name string) bool { return names == nil || slices.Contains(names, name) }
	s.encoded.Reset()
	encoder := expfmt.NewEncoder(&s.encoded, format)
	if s.registry != nil { // go_ sorts before goagent_.
		families, err := s.registry.Gather()
		for _, family := range families {
			if isWanted(family.GetName()) {
				err = errors.Join(err, encoder.Encode(family))
			}
		}
		if err != nil {
			s.gatherer.reportOnce(err.Error())
		}
	}
	for f := range s.gatherer.gather {
		if !isWanted(f.metric.Name) {
			continue
		}
		if err := f.appendTo(&s.encoded, encoder, format); err != nil {
			s.gatherer.reportOnce(fmt.Sprintf("%q: %v", f.metric.Name, err))
		}
	}
	err := encoder.(expfmt.Closer).Close()
	return s.encoded.Bytes(), err
}

// pack ignores errors: the level is valid, and a bytes.Buffer takes every write. For the same result, that
// level takes half the time and a quarter of the memory of the standard library's fastest.
func (s *scraper) pack(body []byte) []byte {
	s.packed.Reset()
	packer, _ := gzip.NewWriterLevel(&s.packed, gzip.StatelessCompression)
	_, _ = packer.Write(body)
	_ = packer.Close()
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
