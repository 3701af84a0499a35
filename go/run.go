package settle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	// longestSleep is how long a task may wait, by its own clock, for anything but an answer.
	longestSleep = 24 * time.Hour
	// afterlife is how long goroutines that outlive their task are watched for calls.
	afterlife = 10 * time.Minute
)

// A run executes one task in a synctest bubble, which gives it a clock of its own and shows when all its goroutines
// wait. Between orders the driver blocks on a channel from outside the bubble, so that clock stands still.
type run struct {
	instance *instance
	orders   chan command
	reports  chan report
	ended    chan struct{}
	dropped  atomic.Bool

	wake chan struct{}
	mu   sync.Mutex
	// waiting holds the calls that have no answer yet; next is the one that the last stop told of.
	waiting []*waiter
	next    *waiter
	finish  *ending
	failure error
	queued  [][2]string
	logging bool
	log     []string
	// lent holds the objects that a real cache would share with the task.
	lent  []loan
	doubt string
}

type waiter struct {
	question question
	call     string
	// These two are costly, and known only once it has been asked to introduce itself.
	callers   []uintptr
	goroutine int
	answer    chan step
}

type report struct {
	stops   []reached
	callers []uintptr
	log     []string
	doubt   string
	err     error
	// void says that the step after the last stop drew from a generator that was not seeded.
	void bool
}

type reached struct {
	clock int64
	call  string
}

func (s *session) start(owner *instance, what task) *run {
	r := &run{instance: owner, orders: make(chan command), reports: make(chan report, 1), ended: make(chan struct{})}
	go func() {
		defer close(r.ended)
		// synctest panics over goroutines that stay blocked. They can never move again, so they do no harm.
		defer func() {
			if cause := recover(); cause != nil && !strings.HasPrefix(fmt.Sprint(cause), "deadlock") {
				panic(cause)
			}
		}()
		synctest.Test(s.t, func(t *testing.T) { r.drive(t, what) })
	}()
	return r
}

// await waits without end if the limit is 0.
func (r *run) await(limit time.Duration) (report, bool) {
	select {
	case done := <-r.reports:
		return done, true
	case <-after(limit):
		return report{}, false
	}
}

// end makes each goroutine of the run exit at its next call. Deferred functions still run, and release their locks.
func (r *run) end() {
	r.dropped.Store(true)
	running.Store(r)
	close(r.orders)
}

func (r *run) awaitEnd(limit time.Duration) {
	select {
	case <-r.ended:
	case <-after(limit):
	}
}

func after(limit time.Duration) <-chan time.Time {
	if limit == 0 {
		return nil
	}
	return time.After(limit)
}

func (r *run) drive(t *testing.T, what task) {
	r.wake = make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(context.Background())
	// Off the full second, so that no age is ever exactly a duration.
	time.Sleep(time.Until(time.Unix(what.Clock, 0).Add(time.Second / 2)))
	begin := func(input step) { go r.perform(ctx, what, input) }
	random := r.instance.session.random
	for order := range r.orders {
		var done report
		for index, one := range order.Steps {
			detailed := index == len(order.Steps)-1 && !order.Quiet
			at := occasion{verb: what.Type, code: one.Code}
			if r.next != nil {
				at.verb, at.kind = r.next.question.Request.Verb, r.next.question.Request.Kind
			}
			r.locked(func() { r.logging, r.log = detailed, nil })
			time.Sleep(time.Duration(one.Wait) * time.Second)
			random.beforeStep(t, at, one.Seed)
			if begin != nil {
				begin(one)
				begin = nil
			} else if !r.answer(one) {
				break
			}
			done.err = r.reachStop(&done, detailed)
			if done.void = random.afterStep(at); done.void {
				done.stops, done.err = done.stops[:index], nil
			}
			if done.void || done.err != nil {
				break
			}
		}
		r.locked(func() { done.log, done.doubt = r.log, r.doubt })
		r.reports <- done
	}
	cancel()
	r.locked(func() {
		for _, w := range r.waiting {
			close(w.answer)
		}
	})
	time.Sleep(afterlife)
}

func (r *run) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *run) perform(ctx context.Context, what task, input step) {
	finish := ending{Panic: "the goroutine exits without returning"}
	defer func() {
		if cause := recover(); cause != nil {
			finish = ending{Panic: fmt.Sprintf("%v\n%s", cause, stackText(callers()))}
		}
		r.locked(func() {
			finish.Type = "finish"
			finish.Queued = slices.SortedFunc(slices.Values(r.queued), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
			r.finish = &finish
		})
		r.signal()
	}()
	finish = r.instance.perform(ctx, what, input.Body)
	r.checkLoans()
}

func (r *run) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// answer says false if the run is over.
func (r *run) answer(with step) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finish != nil {
		return false
	}
	if r.next == nil {
		// The step says which goroutine goes first. Any other answer means that this run has left the history.
		choices := r.distinctCalls()
		index, err := strconv.Atoi(string(r.instance.session.documents[with.Body]))
		if err != nil || index < 0 || index >= len(choices) {
			return false
		}
		r.next = choices[index]
		return true
	}
	r.waiting = slices.DeleteFunc(r.waiting, func(w *waiter) bool { return w == r.next })
	r.next.answer <- with
	r.next = nil
	return true
}

// distinctCalls gives one waiter for each different call, in an order that does not depend on the scheduler.
func (r *run) distinctCalls() []*waiter {
	all := slices.Clone(r.waiting)
	slices.SortFunc(all, func(a, b *waiter) int {
		return cmp.Or(strings.Compare(a.call, b.call), cmp.Compare(a.goroutine, b.goroutine))
	})
	return slices.CompactFunc(all, func(a, b *waiter) bool { return a.call == b.call })
}

// reachStop lets the task go on until it has ended or needs an answer.
func (r *run) reachStop(done *report, detailed bool) error {
	for {
		synctest.Wait()
		var idle bool
		r.locked(func() { idle = r.finish == nil && len(r.waiting) == 0 })
		if !idle {
			break
		}
		select {
		case <-r.wake:
		case <-time.After(longestSleep):
			return fmt.Errorf("it hangs: it waits for something that never comes\n%s", ownBubbleStacks())
		}
	}
	at := reached{clock: time.Now().Unix()}
	var finished bool
	r.locked(func() { finished, r.logging = r.finish != nil, false })
	if finished {
		time.Sleep(afterlife)
	}
	if detailed || finished || len(r.waiters()) > 1 {
		r.introduceWaiters()
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	done.callers = nil
	switch choices := r.distinctCalls(); {
	case r.failure != nil:
		return r.failure
	case finished && len(choices) > 0:
		return fmt.Errorf("a goroutine that outlives the reconcile makes a call, which is not modelled\n%s",
			stackText(choices[0].callers))
	case finished:
		at.call = encode(*r.finish)
	case r.next == nil && len(choices) > 1:
		at.call, done.callers = encode(question{Type: "choose", Count: len(choices)}), choices[0].callers
	default:
		r.next = cmp.Or(r.next, choices[0])
		at.call, done.callers = r.next.call, r.next.callers
	}
	done.stops = append(done.stops, at)
	return nil
}

func (r *run) waiters() (all []*waiter) {
	r.locked(func() { all = slices.Clone(r.waiting) })
	return all
}

func (r *run) introduceWaiters() {
	for _, w := range r.waiters() {
		if w.callers == nil {
			w.answer <- step{introduce: true}
			synctest.Wait()
		}
	}
}

func encode(call any) string {
	text, err := json.Marshal(call)
	must(err)
	return string(text)
}

// ask makes a call for the operator, and waits for the answer.
func ask(q question) (step, error) {
	r := running.Load()
	if r == nil {
		return step{}, errors.New("settle: the cluster can be called only from reconcilers, event handlers and webhooks")
	}
	text, err := r.instance.session.encoded(q)
	if err != nil {
		return step{}, refuse("the body of its %s of %s is no JSON; keep the ContentType of the manager's config",
			q.Request.Verb, q.Request.Kind)
	}
	w := &waiter{question: q, call: text, answer: make(chan step, 1)}
	r.mu.Lock()
	if r.dropped.Load() {
		close(w.answer)
	} else {
		r.waiting = append(r.waiting, w)
		r.signal()
	}
	r.mu.Unlock()
	for answer := range w.answer {
		if !answer.introduce {
			return answer, nil
		}
		if w.callers = callers(); !onTaskGoroutine(w.callers) {
			w.goroutine = goroutineNumber()
		}
	}
	runtime.Goexit()
	return step{}, nil
}

// doubt keeps a search from saying that a property holds, unless Operator.Ignore has the name. Violations still count.
func doubt(what, name string) {
	r := running.Load()
	if r == nil || slices.Contains(r.instance.operator.Ignore, name) {
		return
	}
	r.locked(func() {
		r.doubt = fmt.Sprintf("%s, which is not modelled; to check the operator without that, add %q to Operator.Ignore", what, name)
	})
}

// refuse ends the check, because the operator does something that is not modelled. It could ignore a mere error.
func refuse(format string, arguments ...any) error {
	err := fmt.Errorf(format, arguments...)
	if r := running.Load(); r != nil {
		stack := stackText(callers())
		r.locked(func() { r.failure = cmp.Or(r.failure, fmt.Errorf("%w\n%s", err, stack)) })
	}
	return err
}
