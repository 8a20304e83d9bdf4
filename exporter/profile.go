package exporter

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/goagent/goagent/exporter/snapshot"
)

const (
	cpuProfileName        = "profile"
	defaultProfileSeconds = 30
	maxProfileSeconds     = 300
	profileContentType    = "application/octet-stream"
)

func (s *routes) profile(w http.ResponseWriter, r *http.Request, name string) error {
	supply, err := s.board.Profile(name)
	if err != nil {
		return err
	}
	if supply == nil {
		return failf(http.StatusNotFound, "no such profile: /debug/pprof/ lists them")
	}
	duration, err := profileDuration(name, r.URL.RawQuery)
	if err != nil {
		return err
	}
	if r.Method == http.MethodHead {
		w.Header().Set("Content-Type", profileContentType)
		return nil
	}
	allowed := duration + s.limits.profile
	if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(allowed + s.limits.write)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), allowed)
	defer cancel()

	var taken *snapshot.Profile
	if name == cpuProfileName {
		taken, err = s.sampleCPU(ctx, supply, duration)
	} else {
		expose(r) // On a frozen JVM, these requests could otherwise hold every connection.
	}
	if err == nil {
		err = respond(w, r.WithContext(ctx), s.profiles, profileContentType, func() ([]byte, error) {
			if name != cpuProfileName {
				if taken, err = supply(ctx, 0); err != nil {
					return nil, err
				}
			}
			w.Header().Set("Content-Disposition", `attachment; filename="`+name+`.pb.gz"`)
			return encodeProfile(taken)
		})
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return failf(http.StatusServiceUnavailable, "the JVM gave no profile within %s: it may be stalled; see /-/healthy", allowed)
	}
	return err
}

func (s *routes) sampleCPU(ctx context.Context, supply snapshot.ProfileFunc, duration time.Duration) (*snapshot.Profile, error) {
	if !s.cpuProfile.tryTake() {
		return nil, failf(http.StatusConflict, "a CPU profile is already being taken: ask again when it ends")
	}
	defer s.cpuProfile.release()
	return supply(ctx, duration)
}

func profileDuration(name, rawQuery string) (time.Duration, error) {
	query, err := url.ParseQuery(rawQuery)
	switch {
	case err != nil:
		return 0, failf(http.StatusBadRequest, "bad query: %v", err)
	case name != cpuProfileName && query.Has("seconds"):
		// Ignoring it would pass off the totals since start-up as those of the interval.
		return 0, failf(http.StatusBadRequest,
			"only the CPU profile takes seconds: for an interval, save %s twice and use go tool pprof -base", name)
	case name != cpuProfileName:
		return 0, nil
	case !query.Has("seconds"):
		return defaultProfileSeconds * time.Second, nil
	}
	seconds, err := strconv.Atoi(query.Get("seconds"))
	if err != nil || seconds < 1 || seconds > maxProfileSeconds {
		return 0, failf(http.StatusBadRequest, "seconds must be a whole number from 1 to %d, not %.20q", maxProfileSeconds, query.Get("seconds"))
	}
	return time.Duration(seconds) * time.Second, nil
}
