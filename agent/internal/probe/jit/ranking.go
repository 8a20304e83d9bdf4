package jit

import (
	"cmp"
	"maps"
	"slices"
)

// countedMethods bounds ranking.counts. Past it, the methods compiled least are forgotten.
const countedMethods = 1 << 15

// ranking counts compilations by method, and names the watched methods and the most compiled.
//
// Like snapshot.Top, it lets a method in only by overtaking, so that the rest never goes down. But
// tens of thousands of methods compete here, each a few times, so it keeps only the leaders' names.
type ranking struct {
	counts           map[nameKey]uint32
	watched, leaders []rankedMethod
	total            uint64
}

type rankedMethod struct {
	key   nameKey
	name  string
	count uint64
}

func newRanking() *ranking {
	return &ranking{counts: map[nameKey]uint32{}}
}

// reserve names a method whatever its count. Call it before the first add.
func (r *ranking) reserve(key nameKey, name string) {
	r.watched = append(r.watched, rankedMethod{key: key, name: name})
}

func (r *ranking) named(key nameKey) *rankedMethod {
	for _, methods := range [...][]rankedMethod{r.watched, r.leaders} {
		if i := slices.IndexFunc(methods, func(m rankedMethod) bool { return m.key == key }); i >= 0 {
			return &methods[i]
		}
	}
	return nil
}

func (r *ranking) count(key nameKey) uint64 {
	if method := r.named(key); method != nil {
		return method.count
	}
	return uint64(r.counts[key])
}

func (r *ranking) add(key nameKey, name string) {
	r.total++
	if method := r.named(key); method != nil {
		method.count++
		return
	}
	challenger := rankedMethod{key, name, uint64(r.counts[key]) + 1}
	if len(r.leaders) < mostCompiled {
		r.leaders = append(r.leaders, challenger)
		return
	}
	if weakest := slices.MinFunc(r.leaders, byCount); challenger.count > weakest.count {
		delete(r.counts, key)
		*r.named(weakest.key), challenger = challenger, weakest
	}
	if len(r.counts) >= countedMethods {
		r.forget()
	}
	r.counts[challenger.key] = uint32(challenger.count)
}

func (r *ranking) forget() {
	for least := uint32(1); len(r.counts) > countedMethods/2; least *= 2 {
		maps.DeleteFunc(r.counts, func(_ nameKey, count uint32) bool { return count <= least })
	}
}

// methods returns the named methods, most compiled first, and the compilations of all others.
func (r *ranking) methods() (named []rankedMethod, rest uint64) {
	named, rest = slices.Concat(r.watched, r.leaders), r.total
	for _, method := range named {
		rest -= method.count
	}
	slices.SortStableFunc(named, func(a, b rankedMethod) int { return byCount(b, a) })
	return named, rest
}

// unmatched returns the watched methods that were never compiled.
func (r *ranking) unmatched() (names []string) {
	for _, method := range r.watched {
		if method.count == 0 {
			names = append(names, method.name)
		}
	}
	return names
}

func byCount(a, b rankedMethod) int { return cmp.Compare(a.count, b.count) }
