// Package bench measures what the agent costs, side by side with a bare JVM and with its peers, and
// whether its memory stays bounded. Run `make bench` and `make soak` on an idle machine; they use the
// JDK at JAVA_HOME, print Markdown tables, and append them to build/bench.md.
//
// They take these variables. Lists are separated by spaces.
//
//	WORKLOADS    bench: startup idle scrape locks virtual profile tomcat h2 javac events
//	             soak: classes short live virtual
//	SUBJECTS     goagent nojvmti profiling control jmx-jvm jmx jfr otel async; the bare JVM always runs.
//	             The control is a second bare JVM, which shows the noise.
//	OPTIONS      further subjects: the agent with each of these option strings
//	ROUNDS       rounds of each workload
//	PEER_ROUNDS  how many of those rounds the peers join
//	LENGTH       a factor on warm-up and measuring time, and on the soak's work
//
// For example:
//
//	make bench WORKLOADS='startup h2' SUBJECTS=goagent OPTIONS='enable=waits enable=allocs' ROUNDS=10
//
// A round starts a fresh JVM for each subject, and yields one value for each. Values are paired
// within rounds, and intervals are taken over rounds, because each JVM has its own luck with the JIT.
//
// In throughput workloads the JVMs of a round take short turns, while the others are stopped with
// SIGSTOP, so that the machine's drift hits all alike. A stopped JVM's timers keep running. So work that
// is done by the clock, such as the agent's polls, weighs more here than in production, and so do scrapes.
package bench
