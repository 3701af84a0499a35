package settle

import (
	"bytes"
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// A session serves one process of the settle program.
type session struct {
	t         *testing.T
	operators []Operator
	replaying bool
	// patience is 0 under a debugger.
	patience time.Duration

	instances []*instance
	documents []json.RawMessage
	objects   memo[decodedKey, kuberuntime.Object]
	questions memo[question, string]
	callIDs   map[string]int
	random    generators
	runs      map[int]*run
	// hang is set once a run is beyond control. Its goroutine could disturb any other.
	hang error
}

// running is the one run whose goroutines can move; all others wait at a call. A context would not do to tell runs
// apart, since operators and their stubs make calls without one.
var running atomic.Pointer[run]

func newSession(t *testing.T, operators []Operator, replaying bool) *session {
	s := &session{t: t, operators: operators, replaying: replaying, random: newGenerators(replaying),
		documents: []json.RawMessage{json.RawMessage("null")}, callIDs: map[string]int{}, runs: map[int]*run{}}
	if !replaying {
		for _, operator := range operators {
			s.patience = max(s.patience, cmp.Or(operator.Patience, 30*time.Second))
		}
	}
	return s
}

// converse runs the settle program to its end, and gives its exit code and all that it printed.
func (s *session) converse(arguments []string, file string) (int, string) {
	exit, output, err := s.runProgram(slices.Concat(arguments, []string{"--adapter", "--", file}))
	if err != nil {
		s.t.Fatalf("%ssettle: %v", output, err)
	}
	return exit, output
}

func (s *session) runProgram(arguments []string) (int, string, error) {
	command, err := program(arguments...)
	if err != nil {
		return 0, "", err
	}
	theirIn, replies, err := os.Pipe()
	if err != nil {
		return 0, "", err
	}
	defer replies.Close()
	commands, theirOut, err := os.Pipe()
	if err != nil {
		return 0, "", errors.Join(err, theirIn.Close())
	}
	defer commands.Close()
	var output bytes.Buffer
	command.Stdout, command.Stderr, command.ExtraFiles = &output, &output, []*os.File{theirIn, theirOut}
	if err := errors.Join(command.Start(), theirIn.Close(), theirOut.Close()); err != nil {
		return 0, "", err
	}
	// A search that ends before go test's own timeout can still say what it has established.
	if deadline, ok := s.t.Deadline(); ok && !s.replaying {
		defer time.AfterFunc(time.Until(deadline)*9/10, func() { _ = command.Process.Signal(os.Interrupt) }).Stop()
	}

	s.isolate()
	err = s.serve(commands, replies)
	if err != nil {
		_ = command.Process.Kill()
	}
	s.dropAll()
	if ending := command.Wait(); err == nil && !command.ProcessState.Exited() {
		err = fmt.Errorf("the settle program died: %w", ending)
	}
	return command.ProcessState.ExitCode(), output.String(), err
}

// isolate takes over what the operator could reach besides its manager, until the test ends.
func (s *session) isolate() {
	s.t.Setenv("GODEBUG", strings.TrimPrefix(os.Getenv("GODEBUG")+",randseednop=0", ","))
	log.SetLogger(logr.New(logSink{}))
	// With one thread, goroutines start and wake in the same order each time.
	threads, gcPercent := runtime.GOMAXPROCS(1), debug.SetGCPercent(300)
	zone, random, transport := time.Local, cryptorand.Reader, http.DefaultTransport
	time.Local = time.UTC
	http.DefaultTransport = &http.Transport{DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
		return nil, refuse("it connects to %s; give it a stub that calls settle.Store", address)
	}}
	s.t.Cleanup(func() {
		runtime.GOMAXPROCS(threads)
		debug.SetGCPercent(gcPercent)
		time.Local, cryptorand.Reader, http.DefaultTransport = zone, random, transport
	})
}

func (s *session) serve(commands io.Reader, replies io.Writer) error {
	decoder, encoder := json.NewDecoder(commands), json.NewEncoder(replies)
	for {
		var c command
		// If the program has gone, its exit tells why.
		if err := decoder.Decode(&c); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read what the settle program sent: %w", err)
		}
		reply, err := s.obey(c)
		if err != nil {
			reply = map[string]string{"error": err.Error()}
		}
		if encoder.Encode(reply) != nil {
			return nil
		}
	}
}

func (s *session) obey(c command) (any, error) {
	s.documents = append(s.documents, c.Documents...)
	for _, id := range c.Drop {
		s.drop(id)
	}
	switch c.Op {
	case "hello":
		return s.greet()
	case "setup":
		return s.setUp(c)
	case "view":
		return s.instances[c.Operator].cache.view(c.Kind, c.Object)
	case "run":
		return s.advance(c)
	case "perform":
		BeginReplay()
		return struct{}{}, nil
	}
	return nil, fmt.Errorf("the Go module does not know the command %q", c.Op)
}

func (s *session) greet() (any, error) {
	folders := []string{}
	for _, operator := range s.operators {
		folder, err := operator.configFolder()
		if err != nil {
			return nil, fmt.Errorf("the Config of %s: %w", operator.Name, err)
		}
		if folder != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return map[string]any{"version": protocolVersion, "config": folders}, nil
}

func (s *session) setUp(c command) (any, error) {
	var names []string
	for _, operator := range s.operators {
		if operator.Name != c.Name {
			names = append(names, operator.Name)
			continue
		}
		made, err := newInstance(s, operator, c.Kinds, c.With)
		if err != nil {
			return nil, fmt.Errorf("the Setup of %s: %w", c.Name, err)
		}
		s.instances = append(s.instances, made)
		return made.describe(len(s.instances) - 1)
	}
	return nil, fmt.Errorf("the test has no operator %q, only %s", c.Name, strings.Join(names, ", "))
}

func (s *session) advance(c command) (any, error) {
	if s.hang != nil {
		return nil, s.hang
	}
	if c.Task != nil {
		s.runs[c.Run] = s.start(s.instances[c.Task.Operator], *c.Task)
	}
	r := s.runs[c.Run]
	running.Store(r)
	r.orders <- c
	report, done := r.await(min(s.patience, time.Second))
	// A run that waits at a call may hold a lock that this one needs.
	if !done && len(s.runs) > 1 && waitsForLock() {
		s.dropAll()
		return progress{Blocked: true}, nil
	}
	if !done {
		report, done = r.await(s.patience)
	}
	if !done {
		delete(s.runs, c.Run)
		r.dropped.Store(true)
		s.hang = fmt.Errorf("it hangs: it has made no call for %v (Operator.Patience)\n%s", s.patience, busyStacks())
		return nil, s.hang
	}

	reply := progress{Log: report.log, Doubt: report.doubt, Again: report.void, Changed: r.instance.changedFields()}
	if report.err != nil {
		reply.Failure = report.err.Error()
	}
	reply.File, reply.Line = placeOf(report.callers)
	for _, at := range report.stops {
		id, known := s.callIDs[at.call]
		if !known {
			id = len(s.callIDs)
			s.callIDs[at.call] = id
			reply.Calls = append(reply.Calls, json.RawMessage(at.call))
		}
		reply.Stops = append(reply.Stops, stop{Clock: at.clock, Call: id})
	}
	return reply, nil
}

func (s *session) drop(id int) {
	if r := s.runs[id]; r != nil {
		delete(s.runs, id)
		r.end()
		r.awaitEnd(s.patience)
	}
}

// dropAll ends the runs together, since one may be waiting for another's lock.
func (s *session) dropAll() {
	for _, r := range s.runs {
		r.dropped.Store(true)
	}
	for _, r := range s.runs {
		r.end()
	}
	for _, r := range s.runs {
		r.awaitEnd(s.patience)
	}
	clear(s.runs)
	running.Store(nil)
}
