package locks

import (
	"sync/atomic"
	"time"

	"github.com/goagent/goagent/jni"
)

// longWait is the age at which a wait may be part of a deadlock.
const longWait = time.Second

// Waiter is a thread that has waited long for a lock.
type Waiter struct {
	ID int64
	// Thread is a weak global reference, which the receiver deletes.
	Thread jni.Object
}

var (
	reportsWaiters atomic.Bool
	hasLongWait    atomic.Bool
	longWaiters    = make(chan Waiter, 1024)
)

// Watching tells whether new waits for both kinds of lock are seen. Earlier ones never are.
func Watching() bool {
	return reportsWaiters.Load()
}

// HasLongWait tells whether a thread has been waiting for over a second.
func HasLongWait() bool {
	return hasLongWait.Load()
}

// LongWaiters returns the threads whose waits have grown long since the last call.
func LongWaiters() (waiters []Waiter) {
	for range len(longWaiters) {
		waiters = append(waiters, <-longWaiters)
	}
	return waiters
}

// reportWaiter returns false if there is no room yet.
func reportWaiter(env jni.Env, id int64, thread jni.Object) bool {
	if len(longWaiters) == cap(longWaiters) {
		return false
	}
	if strong := env.NewLocalRef(thread); strong != 0 {
		weak, _ := env.NewWeakGlobalRef(strong)
		env.DeleteLocalRef(strong)
		longWaiters <- Waiter{id, weak}
	}
	return true
}
