package settle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// A controller is what controller-runtime's own was given. That one is never started.
type controller struct {
	name        string
	workers     int
	needsLeader bool
	timeout     time.Duration
	reconciler  reconcile.Reconciler
	sources     *[]source.Source

	sourceCount int
	watches     []*watch
	fields      []fieldHash
}

const controllerPackage = "sigs.k8s.io/controller-runtime/pkg/internal/controller"

func isController(runnable manager.Runnable) bool {
	pointer := reflect.TypeOf(runnable)
	return pointer.Kind() == reflect.Pointer && pointer.Elem().PkgPath() == controllerPackage
}

// adopt reads controller-runtime's internal struct, since no public interface gives a controller's sources.
func adopt(runnable manager.Runnable) (*controller, error) {
	inner := reflect.ValueOf(runnable).Elem()
	name, workers := fieldOf[string](inner, "Name"), fieldOf[int](inner, "MaxConcurrentReconciles")
	timeout := fieldOf[time.Duration](inner, "ReconciliationTimeout")
	if name == nil || workers == nil || timeout == nil || !inner.FieldByName("startWatches").IsValid() {
		return nil, errors.New("this version of controller-runtime is not supported")
	}
	reconciler, sources := fieldOf[reconcile.Reconciler](inner, "Do"), fieldOf[[]source.Source](inner, "startWatches")
	if reconciler == nil || sources == nil {
		return nil, fmt.Errorf("controller %s has requests of a type of its own; only reconcile.Request is modelled", *name)
	}
	elected, ok := runnable.(manager.LeaderElectionRunnable)
	return &controller{name: *name, workers: *workers, needsLeader: !ok || elected.NeedLeaderElection(),
		timeout: *timeout, reconciler: *reconciler, sources: sources}, nil
}

// fieldOf gives nil unless the struct has such a field of that type.
func fieldOf[T any](value reflect.Value, name string) *T {
	field := value.FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return nil
	}
	return (*T)(unsafe.Pointer(field.UnsafeAddr()))
}

// startWatches starts the sources one at a time, and takes the handlers that each adds to the cache.
func (c *controller) startWatches(owner *instance) error {
	if len(owner.cache.added) > 0 {
		if err := owner.unmodelled("a handler that is added straight to an informer", "informer handlers"); err != nil {
			return err
		}
	}
	c.sourceCount = len(*c.sources)
	for _, one := range *c.sources {
		owner.cache.added = nil
		name, _, _ := strings.Cut(fmt.Sprintf("%T", one), "[")
		if name == "*internal.Kind" || name == "*source.Informer" {
			if err := startSource(one, owner.cache); err != nil {
				return err
			}
		}
		if len(owner.cache.added) == 0 {
			if err := owner.unmodelled("a source other than the manager's cache", name); err != nil {
				return err
			}
		}
		c.watches = append(c.watches, owner.cache.added...)
	}
	owner.cache.added = nil
	if len(c.watches) == 0 {
		return errors.New("it watches nothing")
	}
	return nil
}

func startSource(one source.Source, from *modelCache) error {
	// A source that lacks its kind tries again for ever, so the cache ends it.
	ctx, cancel := context.WithCancel(context.Background())
	from.giveUp = cancel
	defer func() { from.giveUp = nil }()
	if err := one.Start(ctx, queue{}); err != nil {
		return err
	}
	if syncing, ok := one.(source.SyncingSource); ok {
		return syncing.WaitForSync(context.Background())
	}
	return nil
}

func (c *controller) reconcile(ctx context.Context, namespace, name string) ending {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	ctx = identified{ctx, sync.OnceValue(uuid.NewUUID)}
	key := types.NamespacedName{Namespace: namespace, Name: name}
	result, err := c.reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: key})
	if len(*c.sources) != c.sourceCount {
		_ = refuse("it adds a watch while it runs, which is not modelled")
	}
	switch {
	case err != nil:
		return ending{Error: cmp.Or(err.Error(), "error"), Reason: string(apierrors.ReasonForError(err)),
			Terminal: errors.Is(err, reconcile.TerminalError(nil))}
	case result.RequeueAfter > 0:
		return ending{RequeueAfter: new(max(result.RequeueAfter.Milliseconds(), 1))}
	case result.Requeue: //nolint:staticcheck // Operators still set it.
		return ending{RequeueAfter: new(int64(0))}
	}
	return ending{}
}

// An identified context answers controller.ReconcileIDFromContext, whose key is private.
type identified struct {
	context.Context
	id func() types.UID
}

func (c identified) Value(key any) any {
	if t := reflect.TypeOf(key); t != nil && t.Name() == "reconcileIDKey" && t.PkgPath() == controllerPackage {
		return c.id()
	}
	return c.Context.Value(key)
}

// A watch is a source's predicates and handler, as the informer sees them.
type watch struct {
	*informer
	handler toolscache.ResourceEventHandler
}

func (w *watch) deliver(input json.RawMessage) {
	var event struct {
		Type        string
		Object, Old json.RawMessage
		Initial     bool
		Missed      bool
	}
	must(json.Unmarshal(input, &event))
	object := w.decode(event.Object)
	switch event.Type {
	case "create":
		w.handler.OnAdd(object, event.Initial)
	case "update":
		w.handler.OnUpdate(w.decode(event.Old), object)
	default:
		if event.Missed {
			key, err := toolscache.MetaNamespaceKeyFunc(object)
			must(err)
			w.handler.OnDelete(toolscache.DeletedFinalStateUnknown{Key: key, Obj: object})
		} else {
			w.handler.OnDelete(object)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A queue hands the keys that handlers add to the run. Any key may wait for any time, so delays mean nothing.
type queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
}

func (queue) Add(key reconcile.Request) {
	if r := running.Load(); r != nil {
		r.locked(func() { r.queued = append(r.queued, [2]string{key.Namespace, key.Name}) })
	}
}

func (q queue) AddAfter(key reconcile.Request, _ time.Duration) { q.Add(key) }
func (q queue) AddRateLimited(key reconcile.Request)            { q.Add(key) }
func (queue) Forget(reconcile.Request)                          {}
