package snapshot

import (
	"context"
	"net/url"
	"time"
)

// Frame is one line of a Java stack.
type Frame struct {
	// Function is written com.example.Outer$Inner.method.
	Function string `json:"method"`
	File     string `json:"file,omitempty"`
	// Line is 0 if unknown.
	Line int `json:"line,omitempty"`
}

// ValueType names one column of a profile, such as delay in nanoseconds.
type ValueType struct{ Type, Unit string }

// Profile is the content of a pprof profile.
type Profile struct {
	SampleTypes       []ValueType
	DefaultSampleType string
	PeriodType        ValueType
	Period            int64
	Start             time.Time
	Duration          time.Duration
	Comments          []string
	Samples           []ProfileSample
}

// ProfileSample is a stack, innermost frame first, with a value for each of the profile's SampleTypes.
type ProfileSample struct {
	Stack  []Frame
	Values []int64
	Labels map[string]string
}

// ProfileFunc returns a profile. Only the CPU profile takes a duration. The function runs on the
// request's goroutine, so it leaves JVM calls to a worker, and returns when ctx ends.
type ProfileFunc func(ctx context.Context, duration time.Duration) (*Profile, error)

// DocumentFunc returns a value to be served as JSON, without calling the JVM.
type DocumentFunc func(query url.Values) (any, error)

// Refusal is an error that the client can mend. It is served with a 4xx status.
type Refusal struct {
	// Conflict marks a request that is sound, but collides with something that is going on.
	Conflict bool
	// Message says what is wrong and what to do.
	Message string
}

func (r *Refusal) Error() string { return r.Message }
