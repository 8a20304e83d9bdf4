package bench

import (
	"strings"
	"time"

	"github.com/goagent/goagent/internal/jvmtest"
	"github.com/goagent/goagent/internal/peers"
	"github.com/goagent/goagent/internal/tomcat"
)

// loops starts the program Loops.
func (s *session) loops(who *subject) *guest { return s.start(who, fixedHeap, "Loops") }

// loop is a contest at one of Loops' commands.
func loop(name, title, description, unit string) *contest {
	return &contest{
		title: title, description: description, unit: unit, warmUp: time.Second, length: time.Second,
		begin: func(g *guest) func() float64 {
			g.ask(name + " 0")
			return func() float64 { return g.ask("stop 0")[0] }
		},
	}
}

func locks(s *session) {
	fight := func(name, lock string) *contest {
		c := loop(name, "LockBench, "+name, "Eight threads fight over "+lock+".", "Operation")
		c.mayLose, c.length = 3, 3*time.Second // As long as LockBench measures.
		return c
	}
	s.compete(s.plan("goagent "+loadPeers, 12, 3), s.loops, fight("monitor", "one monitor"), fight("juc", "one ReentrantLock"))
}

func virtualThreads(s *session) {
	s.jdk.Require(s, 21, "A virtual thread")
	s.compete(s.plan("goagent nojvmti "+loadPeers, 4, 3), s.loops,
		loop("yield", "Switching virtual threads", "64 virtual threads do nothing but yield.", "Yield"),
		loop("spawn", "Spawning virtual threads", "A virtual thread starts and joins empty ones, 100 at a time.", "Thread"))
}

func cpuProfile(s *session) {
	c := loop("compute", "The CPU profile", "A thread for each core computes, 50 frames deep.", "Operation")
	c.length = 2 * time.Second
	s.compete(s.plan("profiling async", 6, 4), s.loops, c)
}

func h2(s *session) {
	s.classpath += ":" + peers.Fetch(s, "com.h2database:h2:2.2.224")
	c := loop("h2", "H2", "One thread runs transactions of two updates and a range query, on H2 2.2.224 in memory.", "Transaction")
	c.mayLose, c.warmUp, c.length = 1, 10*time.Second, 3*time.Second
	s.compete(s.plan("goagent "+loadPeers, 12, 3), s.loops, c)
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
	s.compete(s.plan("goagent "+loadPeers, 10, 3), start, &contest{
		title: "Tomcat", description: "wrk, on the same machine, asks for the HelloWorld servlet over 4 connections.", unit: "Request", mayLose: 1,
		warmUp: 15 * time.Second, length: 4 * time.Second,
		begin: func(g *guest) func() float64 {
			stop := servers[g.JVM].StartLoad(tomcat.Servlet, 4)
			return func() float64 { return float64(stop()) }
		},
	})
}

func javac(s *session) { s.compile("javac", s.plan("goagent "+loadPeers, 16, 3)) }

// compile measures a first compilation, which is the only one that a javac process does. The JIT is busy throughout.
func (s *session) compile(title string, p plan) {
	sources := s.unpack("org.apache.commons:commons-lang3:3.17.0:jar:sources", "org")
	s.compete(p, func(who *subject) *guest { return s.start(who, fixedHeap, "Compile", sources) }, &contest{
		title: title, description: "A cold compiler builds Commons Lang 3.17.0 once. The JVM's start-up is left out.", unit: "File", mayLose: 1,
		begin: func(g *guest) func() float64 {
			g.Send("compile 0")
			return func() float64 { return g.answer()[0] }
		},
		isDone: func(g *guest) bool { return strings.Contains(g.Stdout(), "answer 1:") },
	})
}

// optionalProbes runs each on the loop that costs it most, and all on a real program.
func optionalProbes(s *session) {
	s.compete(s.plan("enable=allocs", 4, 0), s.loops, loop("allocate", "Allocating", "One thread does nothing but allocate 256-byte arrays.", "Array"))
	s.compete(s.plan("enable=waits", 4, 0), s.loops, loop("handoff", "Handing over", "Two threads wake each other with wait and notify.", "Wait"))
	s.compete(s.plan("break=Loops.marked", 4, 0), s.loops, loop("call", "A breakpoint", "One thread does nothing but call a method that has one.", "Call"))
	s.compile("javac with each optional probe", s.plan("enable=allocs enable=waits enable=perfmap enable=jitdump api=true", 3, 0))
}
