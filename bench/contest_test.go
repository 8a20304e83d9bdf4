package bench

import (
	"fmt"
	"syscall"
	"time"

	"github.com/goagent/goagent/bench/report"
)

// contest is a kind of work at which JVMs take turns.
type contest struct {
	title, description, unit string
	// mayLose is the target, in per cent of throughput, or 0 if there is none.
	mayLose float64
	// work runs for about the given time, and returns how much it did and how long that took.
	work          func(g *guest, length time.Duration) (operations float64, took time.Duration)
	warmUp, slice time.Duration
	slices        int

	score
}

// compete runs the contests one after another in each round's JVMs.
func (s *session) compete(p plan, start func(*subject) *guest, contests ...*contest) {
	for _, c := range contests {
		c.score, c.slices = newScore(), max(2, s.scaled(c.slices))
		c.warmUp = max(c.slice, time.Duration(s.scaled(int(c.warmUp))))
	}
	for round := range p.rounds {
		guests := startFrozen(p.round(round), start)
		for _, c := range contests {
			c.play(guests, round)
		}
		for _, g := range guests {
			g.stop()
		}
	}
	for _, c := range contests {
		c.print(s, p, c.title, fmt.Sprintf(
			"%s Each JVM warms up for %v, then runs %d turns of %v, with one scrape if it serves metrics. The bare JVM's last turn ran at %s times the speed of its first.",
			c.description, c.warmUp, c.slices, c.slice, c.drift.Mean().Format(2)), c.unit, c.mayLose)
	}
}

func startFrozen(subjects []*subject, start func(*subject) *guest) (guests []*guest) {
	for _, who := range subjects {
		g := start(who)
		g.scrape() // The first one loads the JMX exporter's classes.
		g.signal(syscall.SIGSTOP)
		guests = append(guests, g)
	}
	return guests
}

// turn lets a stopped JVM run during f, and returns the CPU time that it used.
func (g *guest) turn(f func()) time.Duration {
	before := g.cpuTime()
	g.signal(syscall.SIGCONT)
	f()
	g.signal(syscall.SIGSTOP)
	return g.cpuTime() - before
}

func (c *contest) play(guests []*guest, round int) {
	tallies := map[*guest]*tally{}
	for _, g := range guests {
		tallies[g] = &tally{}
		g.turn(func() { g.scrapeDuring(func() { c.work(g, c.warmUp) }) })
	}
	var bareSpeeds []float64
	for slice := range c.slices {
		for i := range guests {
			if slice%2 == 1 { // Going back and forth cancels a steady drift.
				i = len(guests) - 1 - i
			}
			g, t := guests[i], tallies[guests[i]]
			work := func() {
				operations, took := c.work(g, c.slice)
				t.operations, t.wall = t.operations+operations, t.wall+took
				if g.key == bare {
					bareSpeeds = append(bareSpeeds, operations/took.Seconds())
				}
			}
			if slice == (c.slices-1)/2 {
				t.cpu += g.turn(func() { g.scrapeDuring(work) })
			} else {
				t.cpu += g.turn(work)
			}
		}
	}
	c.drift[round] = bareSpeeds[len(bareSpeeds)-1] / bareSpeeds[0]
	for g, t := range tallies {
		c.add(g.subject, round, t)
	}
}

// tally is what one JVM did in its turns.
type tally struct {
	operations float64
	wall, cpu  time.Duration
}

type score struct {
	speed, cost results
	// drift shows whether the warm-up was long enough.
	drift report.Series
}

func newScore() score { return score{results{}, results{}, report.Series{}} }

func (c score) add(who *subject, round int, t *tally) {
	c.speed.set(who, round, t.operations/t.wall.Seconds())
	c.cost.set(who, round, t.cpu.Seconds()/t.operations)
}

func (c score) print(s *session, p plan, title, method, unit string, mayLose float64) {
	table := report.NewTable(title, fmt.Sprintf("JDK %d. %s", s.jdk.Version, method),
		"Subject", "JVMs", unit+"s a second", "Throughput, bare = 1", "CPU time for each, bare = 1")
	table.Row(p.subjects[0].name, len(c.speed[bare]), fixed(c.speed.median(bare), 0), 1, fmt.Sprintf("1 (%.2f µs)", 1e6*c.cost.median(bare)))
	for _, who := range p.subjects[1:] {
		speed := c.speed[who.key].Ratio(c.speed[bare])
		table.Row(who.name, len(c.speed[who.key]), fixed(c.speed.median(who.key), 0), speed.Format(3), c.cost[who.key].Ratio(c.cost[bare]).Format(3))
		if who.key == goagent && mayLose > 0 {
			table.Target(fmt.Sprintf("under %v %% of throughput lost", mayLose), speed.Format(3), speed.AtLeast(1-mayLose/100))
		}
	}
	table.Print(s)
}
