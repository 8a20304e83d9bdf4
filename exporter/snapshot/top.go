package snapshot

import (
	"cmp"
	"maps"
	"slices"
)

// Other is the label value under which capped series are summed.
const Other = "other"

// Top keeps totals by key, in bounded memory, and names the largest.
//
// Neither a named total nor the rest ever goes down, and together they equal all that was added: a
// key displaces another only by overtaking it, so the rest takes in at least as much as it gives up.
type Top[K comparable] struct {
	limit   int
	entries map[K]*Ranked[K]
	named   []*Ranked[K]
	// floor is at most the smallest named total.
	floor float64
	sum   float64
	rest  float64
	clock uint64
}

// Ranked is a key and its total.
type Ranked[K comparable] struct {
	Key   K
	Total float64

	isNamed bool
	touched uint64
}

// trackedKeys bounds the keys that can compete for a name. The least recently seen are forgotten.
const trackedKeys = 2048

// NewTop returns a Top that names at most limit keys.
func NewTop[K comparable](limit int) *Top[K] {
	return &Top[K]{limit: limit, entries: map[K]*Ranked[K]{}}
}

// Add adds amount, which is not negative, to the total of key.
func (t *Top[K]) Add(key K, amount float64) {
	entry := t.entries[key]
	if entry == nil {
		t.makeRoom()
		entry = &Ranked[K]{Key: key}
		t.entries[key] = entry
	}
	t.clock++
	entry.touched = t.clock
	entry.Total += amount
	t.sum += amount
	switch {
	case entry.isNamed:
	case len(t.named) < t.limit:
		entry.isNamed = true
		t.named = append(t.named, entry)
	case entry.Total > t.floor:
		t.challenge(entry)
	}
}

// AddOther adds amount to the rest.
func (t *Top[K]) AddOther(amount float64) {
	t.sum += amount
}

func (t *Top[K]) challenge(entry *Ranked[K]) {
	weakest := slices.MinFunc(t.named, func(a, b *Ranked[K]) int { return cmp.Compare(a.Total, b.Total) })
	t.floor = weakest.Total
	if entry.Total > weakest.Total {
		t.named[slices.Index(t.named, weakest)] = entry
		weakest.isNamed, entry.isNamed = false, true
	}
}

func (t *Top[K]) makeRoom() {
	if len(t.entries) >= trackedKeys+t.limit {
		times := make([]uint64, 0, len(t.entries))
		for _, entry := range t.entries {
			times = append(times, entry.touched)
		}
		slices.Sort(times)
		median := times[len(times)/2]
		maps.DeleteFunc(t.entries, func(_ K, entry *Ranked[K]) bool { return !entry.isNamed && entry.touched < median })
	}
}

// Ranking returns the named keys, largest first, and the sum of the rest.
func (t *Top[K]) Ranking() (named []Ranked[K], rest float64) {
	rest = t.sum
	for _, entry := range t.named {
		named = append(named, *entry)
		rest -= entry.Total
	}
	slices.SortStableFunc(named, func(a, b Ranked[K]) int { return cmp.Compare(b.Total, a.Total) })
	// Rounding must neither lower the rest nor invent one.
	if rest > t.rest+t.sum*1e-12 {
		t.rest = rest
	}
	return named, t.rest
}
