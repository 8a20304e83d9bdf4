package bench

import (
	"fmt"
	"strings"
	"time"

	"github.com/goagent/goagent/internal/jvmtest"
	"github.com/goagent/goagent/internal/peers"
	"github.com/goagent/goagent/internal/tomcat"
)

// loops starts the program Loops.
func (s *session) loops(who *subject) *guest { return s.start(who, fixedHeap, "Loops") }

// loop returns the work of one of Loops' commands.
func loop(name string) func(*guest, time.Duration) (float64, time.Duration) {
	return func(g *guest, length time.Duration) (float64, time.Duration) {
		answer := g.ask(fmt.Sprint(name, " ", length.Milliseconds()), length)
		return answer[0], time.Duration(answer[1])
	}
}

func locks(s *session) {
	fight := func(name, lock string) *contest {
		return &contest{
			title: "LockBench, " + name, description: "Eight threads fight over " + lock + ".", unit: "Operation", mayLose: 3,
			work: loop(name), warmUp: 300 * time.Millisecond, slice: 200 * time.Millisecond, slices: 4,
		}
	}
	s.compete(s.plan("goagent "+loadPeers, 6, 3), s.loops, fight("monitor", "one monitor"), fight("juc", "one ReentrantLock"))
}

func virtualThreads(s *session) {
	s.jdk.Require(s, 21, "A virtual thread")
	churn := func(name, title, description, unit string) *contest {
		return &contest{
			title: title, description: description, unit: unit,
			work: loop(name), warmUp: 500 * time.Millisecond, slice: 100 * time.Millisecond, slices: 4,
		}
	}
	s.compete(s.plan("goagent nojvmti "+loadPeers, 4, 3), s.loops,
		churn("yield", "Switching virtual threads", "64 virtual threads do nothing but yield.", "Yield"),
		churn("spawn", "Spawning virtual threads", "A virtual thread starts and joins empty ones, 100 at a time.", "Thread"))
}

func cpuProfile(s *session) {
	s.compete(s.plan("goagent profiling async", 5, 3), s.loops, &contest{
		title: "The CPU profile", description: "A thread for each core computes, 50 frames deep.", unit: "Operation",
		work: loop("compute"), warmUp: 300 * time.Millisecond, slice: 200 * time.Millisecond, slices: 4,
	})
}

func h2(s *session) {
	s.classpath += ":" + peers.Fetch(s, "com.h2database:h2:2.2.224")
	s.compete(s.plan("goagent "+loadPeers, 4, 3), s.loops, &contest{
		title: "H2", description: "One thread runs transactions of two updates and a range query, on H2 2.2.224 in memory.", unit: "Transaction", mayLose: 1,
		work: loop("h2"), warmUp: 4 * time.Second, slice: 250 * time.Millisecond, slices: 6,
	})
}

func tomcatUnderWrk(s *session) {
	servers := map[*jvmtest.JVM]*tomcat.Server{}
	start := func(who *subject) *guest {
		return s.launch(who, fixedHeap, func(run jvmtest.Run) *jvmtest.JVM {
			server := tomcat.Start(s, s.jdk, run)
			servers[server.JVM] = server
			return server.JVM
		})
	}
	s.compete(s.plan("goagent "+loadPeers, 4, 3), start, &contest{
		title: "Tomcat", description: "wrk, on the same machine, asks for the HelloWorld servlet over 4 connections.", unit: "Request", mayLose: 1,
		warmUp: 6 * time.Second, slice: time.Second, slices: 2,
		work: func(g *guest, length time.Duration) (float64, time.Duration) {
			began := time.Now()
			return float64(servers[g.JVM].Load(tomcat.Servlet, 4, length)), time.Since(began)
		},
	})
}

// javac measures a first compilation, which is the only one that a javac process does. The JIT is busy throughout.
func javac(s *session) {
	const slice = 250 * time.Millisecond
	sources := s.unpack("org.apache.commons:commons-lang3:3.17.0:jar:sources", "org")
	p, score := s.plan("goagent "+loadPeers, 5, 3), newScore()
	for round := range p.rounds {
		guests := startFrozen(p.round(round), func(who *subject) *guest { return s.start(who, fixedHeap, "Compile", sources) })
		tallies := map[*guest]*tally{}
		for _, g := range guests {
			tallies[g] = &tally{}
			g.Send("compile 0")
		}
		for turn, left := 0, len(guests); left > 0; turn++ {
			for _, g := range guests {
				t := tallies[g]
				if t.operations > 0 {
					continue
				}
				work := func() {
					began := time.Now()
					for t.operations == 0 && time.Since(began) < slice {
						time.Sleep(5 * time.Millisecond)
						t.operations = g.compiledFiles()
					}
					t.wall += time.Since(began)
				}
				if turn == 2 {
					began, before := time.Now(), t.wall
					t.cpu += g.turn(func() { g.scrapeDuring(work) })
					if t.operations == 0 { // The compiler ran on until the scrape ended.
						t.wall = before + time.Since(began)
					}
				} else {
					t.cpu += g.turn(work)
				}
				if t.operations > 0 {
					score.add(g.subject, round, t)
					left--
				} else if t.wall > jvmtest.Patience {
					s.Fatalf("%s did not finish compiling", g.name)
				}
			}
		}
		for _, g := range guests {
			g.stop()
		}
	}
	score.print(s, p, "javac", fmt.Sprintf(
		"A cold compiler builds Commons Lang 3.17.0 once, in turns of %v, with one scrape if it serves metrics. The JVM's start-up is left out.", slice), "File", 1)
}

// compiledFiles returns the answer of the program Compile, or 0 while there is none.
func (g *guest) compiledFiles() float64 {
	if output := g.Stdout(); strings.Contains(output, "answer 1:") && strings.HasSuffix(output, "\n") {
		return g.s.find(`answer 1: (\d+)`, output)
	}
	return 0
}
