package locks

import (
	"slices"
	"sort"
	"time"
)

const (
	maxReleases  = 64
	maxSightings = 64
	// releasePatience is longer than patience, because a waiter that gives up does not end the hold.
	releasePatience = 10 * time.Second
)

// releases divides each wait for a java.util.concurrent lock among those who released it meanwhile.
type releases struct {
	// holds is in the order of release.
	holds []hold
	owed  debt
}

type hold struct {
	from, to time.Duration
	holder   *site
}

func (r *releases) add(h hold, in *ledger) {
	r.owed.pay(h.holder, in)
	if len(r.holds) == maxReleases {
		r.holds = slices.Delete(r.holds, 0, maxReleases/4)
	}
	i := r.after(h.to)
	if i > 0 {
		h.from = max(h.from, r.holds[i-1].to)
	}
	r.holds = slices.Insert(r.holds, i, h)
}

func (r *releases) after(at time.Duration) int {
	return sort.Search(len(r.holds), func(i int) bool { return r.holds[i].to > at })
}

// charge divides a wait in proportion to the holds within it. So the time for which the lock was free,
// while the next waiter woke, goes to those who made the queue, and not to that waiter.
func (r *releases) charge(w wait, in *ledger) {
	during := r.holds[r.after(w.start):r.after(w.end)]
	if len(during) == 0 {
		r.owed.add(w)
		return
	}
	overlap := func(h hold) float64 { return float64(max(1, h.to-max(h.from, w.start))) }
	held, left := 0.0, w.end-w.start
	for _, h := range during {
		held += overlap(h)
	}
	for _, h := range during[1:] {
		share := time.Duration(float64(w.end-w.start) * overlap(h) / held)
		in.charge(h.holder, 0, share)
		left -= share
	}
	in.charge(during[0].holder, 1, left)
}

func (r *releases) settle(now time.Duration, class *lockClass, in *ledger) {
	if r.owed.isOlder(releasePatience, now) {
		r.owed.pay(class.unknownSite(), in)
	}
}

// sightings divides the waits for a monitor in proportion to the samples of its holder.
type sightings struct {
	seen   []sighting
	latest *site
	owed   debt
}

// A sighting's weight is the waiting time that it stands for.
type sighting struct {
	holder *site
	weight float64
}

func (s *sightings) add(holder *site, weight time.Duration) {
	s.latest = holder
	i := slices.IndexFunc(s.seen, func(old sighting) bool { return old.holder.stack.Same(holder.stack) })
	if i < 0 && len(s.seen) == maxSightings {
		i = slices.IndexFunc(s.seen, func(old sighting) bool { return old.holder.method == holder.method })
	}
	if i >= 0 {
		s.seen[i].weight += float64(weight)
	} else if len(s.seen) < maxSightings {
		s.seen = append(s.seen, sighting{holder, float64(weight)})
	}
}

func (s *sightings) settle(now time.Duration, stillContended bool, class *lockClass, in *ledger) {
	if len(s.seen) == 0 || s.owed.count == 0 {
		if s.owed.isOlder(patience, now) {
			if s.latest == nil {
				s.latest = class.unknownSite()
			}
			s.owed.pay(s.latest, in)
		}
		return
	}
	total := 0.0
	for _, seen := range s.seen {
		total += seen.weight
	}
	owed := s.owed
	for _, seen := range s.seen[1:] {
		count, duration := int64(float64(owed.count)*seen.weight/total), time.Duration(float64(owed.duration)*seen.weight/total)
		in.charge(seen.holder, count, duration)
		s.owed.count -= count
		s.owed.duration -= duration
	}
	in.charge(s.seen[0].holder, s.owed.count, s.owed.duration)
	s.owed = debt{}

	// What is left of the weights stands for the waits that have not ended.
	left := 1 - float64(owed.duration)/total
	if !stillContended || left <= 0 {
		s.seen = nil
	}
	for i := range s.seen {
		s.seen[i].weight *= left
	}
}
