package settle_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	mathrand "math/rand"
	randv2 "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberand "k8s.io/apimachinery/pkg/util/rand"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"settle"
)

const expires = `
properties:
  - {name: expires, eventuallyAlways: "'expired' in object('ConfigMap', 'a').data"}
  - {name: waits, reachable: "'since' in object('ConfigMap', 'a').data && !('expired' in object('ConfigMap', 'a').data)"}
`

// expiring stores a time so far ahead, and marks the ConfigMap once that lies so far back.
func expiring(ahead, back time.Duration, requeues bool) func(subject) (ctrl.Result, error) {
	return func(s subject) (ctrl.Result, error) {
		since, err := time.Parse(time.RFC3339, s.Data["since"])
		switch {
		case err != nil:
			return s.set("since", time.Now().Add(ahead).Format(time.RFC3339))
		case time.Since(since) > back:
			return s.set("expired", "yes")
		case requeues:
			return ctrl.Result{RequeueAfter: time.Until(since.Add(back))}, nil
		}
		return ctrl.Result{}, nil
	}
}

var clockExamples = []example{
	{name: "a short deadline", reconcile: expiring(0, 2*time.Second, true), scenario: expires, says: []string{holds}},
	{name: "a long deadline", reconcile: expiring(0, 90*24*time.Hour, true), scenario: expires, says: []string{holds}},
	{name: "a stored deadline", reconcile: expiring(time.Hour, 0, true), scenario: expires, says: []string{holds}},
	{name: "a deadline without a requeue", reconcile: expiring(0, time.Minute, false),
		scenario: "expect: {violates: [no-lost-wakeup]}", says: []string{expected}},
	{name: "a stored deadline without a requeue", reconcile: expiring(time.Hour, 0, false),
		scenario: "expect: {violates: [no-lost-wakeup]}", says: []string{expected}},
	{name: "the time is written on every pass", scenario: "expect: {violates: [settles]}", says: []string{expected},
		reconcile: func(s subject) (ctrl.Result, error) { return s.set("at", time.Now().Format(time.RFC3339Nano)) }},
	{name: "stored times keep their order", says: []string{holds},
		scenario: `properties: [{name: restarts, eventuallyAlways: "'restarted' in object('ConfigMap', 'a').data"}]`,
		reconcile: func(s subject) (ctrl.Result, error) {
			if s.Data["updated"] == "" {
				if _, err := s.set("updated", time.Now().Format(time.RFC3339)); err != nil {
					return ctrl.Result{}, err
				}
			}
			if s.Data["restarted"] > s.Data["updated"] {
				return ctrl.Result{}, nil
			}
			time.Sleep(time.Duration(mathrand.Intn(5000)) * time.Millisecond)
			return s.set("restarted", time.Now().Format(time.RFC3339))
		}},
	{name: "the server's time has no order", reconcile: afterAnHour, fails: true, says: []string{"time.ordered"}},
	{name: "the server's time is ordered", reconcile: afterAnHour, says: []string{holds}, scenario: `
time: {ordered: [ConfigMap]}
properties: [{name: ages, eventuallyAlways: "'old' in object('ConfigMap', 'a').data"}]`},
	{name: "a Unix time", fails: true, says: []string{"a use of the clock .* `update ConfigMap/default/a`, data.at was"},
		reconcile: func(s subject) (ctrl.Result, error) { return s.set("at", fmt.Sprint(time.Now().Unix())) }},
	{name: "an age is written", scenario: "time: {ordered: [ConfigMap]}", fails: true,
		says: []string{"the age of a stored time .* data.age was"},
		reconcile: func(s subject) (ctrl.Result, error) {
			return s.set("age", time.Since(s.CreationTimestamp.Time).String())
		}},
	{name: "a version is copied", says: []string{holds}, reconcile: func(s subject) (ctrl.Result, error) {
		secret := s.secret("a")
		_, err := controllerutil.CreateOrUpdate(s.ctx, s.Client, secret, func() error {
			secret.Annotations = map[string]string{"from": "version " + s.ResourceVersion}
			return ctrl.SetControllerReference(s.ConfigMap, secret, s.Scheme())
		})
		return ctrl.Result{}, err
	}},
	{name: "a version is hashed", fails: true, says: []string{"a hash or other function of a resourceVersion.* data.hash was"},
		reconcile: func(s subject) (ctrl.Result, error) {
			return s.ensure("a", func(data map[string][]byte) {
				data["hash"] = fmt.Appendf(nil, "%x", sha256.Sum256([]byte(s.ResourceVersion)))
			})
		}},
}

func afterAnHour(s subject) (ctrl.Result, error) {
	if time.Since(s.CreationTimestamp.Time) < time.Hour {
		return ctrl.Result{RequeueAfter: time.Minute}, nil
	}
	return s.set("old", "yes")
}

var xyz = map[string]bool{"x": true, "y": true, "z": true}

var chanceExamples = []example{
	{name: "a password is made once", says: []string{holds}, reconcile: func(s subject) (ctrl.Result, error) {
		return s.ensure("a", func(data map[string][]byte) {
			if len(data) == 0 {
				data["password"], data["user"], data["salt"] = []byte(rand.Text()), []byte(kuberand.String(8)), fmt.Append(nil, mathrand.Int())
			}
		})
	}},
	{name: "a password is made on every pass", scenario: "expect: {violates: [settles]}", says: []string{expected},
		reconcile: func(s subject) (ctrl.Result, error) {
			return s.ensure("a", func(data map[string][]byte) { data["password"] = []byte(rand.Text()) })
		}},
	{name: "a password is patched in without a look", scenario: "expect: {violates: [settles]}", says: []string{expected},
		reconcile: func(s subject) (ctrl.Result, error) {
			patch := client.MergeFrom(s.DeepCopy())
			s.Data["password"] = rand.Text()
			return ctrl.Result{}, s.Patch(s.ctx, s.ConfigMap, patch)
		}},
	{name: "a password that is made again is another", says: []string{expected}, scenario: `
edits: {anyOf: [{delete: Secret/a}]}
faults: {cacheLag: 0}
properties:
  - {name: same, forEach: Secret, eventuallyAlways: "self.data.password == object('ConfigMap', 'a').data.copy"}
expect: {violates: [same]}`,
		reconcile: func(s subject) (ctrl.Result, error) {
			var password []byte
			_, err := s.ensure("a", func(data map[string][]byte) {
				if len(data) == 0 {
					data["password"] = []byte(rand.Text())
				}
				password = data["password"]
			})
			if err != nil || s.Data["copy"] != "" {
				return ctrl.Result{}, err
			}
			return s.set("copy", base64.StdEncoding.EncodeToString(password))
		}},
	{name: "a random name leaks in a crash", says: []string{expected}, scenario: `
faults: {cacheLag: 0, apiErrors: 0}
properties: [{name: one, always: "objects('Secret').size() < 2"}]
expect: {violates: [one]}`,
		reconcile: func(s subject) (ctrl.Result, error) {
			if s.Data["secret"] != "" {
				return ctrl.Result{}, nil
			}
			secret := s.secret("a-" + kuberand.String(5))
			if err := s.Create(s.ctx, secret); err != nil {
				return ctrl.Result{}, err
			}
			return s.set("secret", secret.Name)
		}},
	{name: "a generator is first used late", says: []string{holds},
		scenario: "start: settled\nedits: {anyOf: [{patch: ConfigMap/a, merge: {data: {size: '2'}}}]}",
		reconcile: func(s subject) (ctrl.Result, error) {
			if s.Data["size"] == "1" || s.Data["token"] != "" {
				return ctrl.Result{}, nil
			}
			return s.set("token", fmt.Sprint(kuberand.String(9), mathrand.Int()))
		}},
	{name: "the reconcile's id is written", scenario: "expect: {violates: [settles]}", says: []string{expected},
		reconcile: func(s subject) (ctrl.Result, error) {
			return s.set("by", string(controller.ReconcileIDFromContext(s.ctx)))
		}},
	{name: "a random decision", fails: true, says: []string{"a random value other than .* data.zone was"},
		reconcile: func(s subject) (ctrl.Result, error) { return s.set("zone", strconv.Itoa(mathrand.Intn(4))) }},
	{name: "a generator that cannot be seeded", fails: true, says: []string{"not deterministic.* data.id was .*math/rand/v2"},
		reconcile: func(s subject) (ctrl.Result, error) { return s.set("id", fmt.Sprint(randv2.Int())) }},
	{name: "a map orders a list", says: []string{holds, "the order of spec.ports in a Service varies"},
		reconcile: func(s subject) (ctrl.Result, error) {
			service := &corev1.Service{ObjectMeta: s.secret("a").ObjectMeta}
			for name := range xyz {
				service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: name, Port: int32(name[0])})
			}
			return ctrl.Result{}, client.IgnoreAlreadyExists(s.Create(s.ctx, service))
		}},
	{name: "a map orders a list in a template", scenario: "expect: {violates: [settles]}", says: []string{expected, "tries two orders"},
		reconcile: func(s subject) (ctrl.Result, error) {
			set := &appsv1.ReplicaSet{ObjectMeta: s.secret("a").ObjectMeta}
			_, err := controllerutil.CreateOrUpdate(s.ctx, s.Client, set, func() error {
				container := corev1.Container{Name: "main", Image: "main"}
				for name := range xyz {
					container.Env = append(container.Env, corev1.EnvVar{Name: name})
				}
				set.Spec.Replicas, set.Spec.Template.Labels = new(int32(0)), map[string]string{"app": "a"}
				set.Spec.Selector = &metav1.LabelSelector{MatchLabels: set.Spec.Template.Labels}
				set.Spec.Template.Spec.Containers = []corev1.Container{container}
				return nil
			})
			return ctrl.Result{RequeueAfter: time.Minute}, err
		}},
	{name: "a map orders the calls", says: []string{expected, "the search tries each"}, scenario: `
properties: [{name: x-first, always: "!exists('Secret', 'z') || exists('Secret', 'x')"}]
expect: {violates: [x-first]}`,
		reconcile: func(s subject) (ctrl.Result, error) {
			for name := range xyz {
				if err := client.IgnoreAlreadyExists(s.Create(s.ctx, s.secret(name))); err != nil {
					return ctrl.Result{}, err
				}
			}
			return ctrl.Result{}, nil
		}},
	{name: "a map orders a text", fails: true, says: []string{"not deterministic.* data.names was"},
		reconcile: func(s subject) (ctrl.Result, error) {
			var names string
			for name := range xyz {
				names += name
			}
			return s.set("names", names)
		}},
	{name: "goroutines call in any order", says: []string{holds}, scenario: `
properties:
  - {name: x-first, reachable: "exists('Secret', 'x') && objects('Secret').size() == 1"}
  - {name: z-first, reachable: "exists('Secret', 'z') && objects('Secret').size() == 1"}
faults: {apiErrors: 0}`,
		reconcile: func(s subject) (ctrl.Result, error) {
			var group sync.WaitGroup
			for name := range xyz {
				group.Go(func() { _ = s.Create(s.ctx, s.secret(name)) })
			}
			group.Wait()
			return ctrl.Result{}, nil
		}},
	{name: "a stub chooses", says: []string{holds},
		scenario: `properties: [{name: last, reachable: "object('ConfigMap', 'a').data.size == '12'"}]`,
		reconcile: func(s subject) (ctrl.Result, error) {
			if s.Data["size"] != "1" {
				return ctrl.Result{}, nil
			}
			return s.set("size", strconv.Itoa(10+settle.Choose(3)))
		}},
}

// A counting reconciler has a field that changes.
type counting struct {
	mgr    ctrl.Manager
	shows  bool
	passes map[string]int
}

func (c *counting) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return reconciler(c.mgr, func(s subject) (ctrl.Result, error) {
		if c.passes[s.Name]++; c.shows {
			return s.set("first", strconv.FormatBool(c.passes[s.Name] == 1))
		}
		return s.set("seen", "yes")
	})(ctx, request)
}

func counter(shows bool) func(ctrl.Manager) error {
	return func(mgr ctrl.Manager) error { return watching(mgr).Complete(&counting{mgr, shows, map[string]int{}}) }
}

type recalling struct{ last ctrl.Request }

func (r *recalling) Reconcile(_ context.Context, request ctrl.Request) (ctrl.Result, error) {
	r.last = request
	return ctrl.Result{}, nil
}

var (
	sawDeletion bool
	lock        sync.Mutex
)

func twoWrites(s subject) (ctrl.Result, error) {
	if s.Data["done"] != "" {
		return ctrl.Result{}, nil
	}
	if _, err := s.set("done", "yes"); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, s.Create(s.ctx, s.secret(s.Name))
}

var faultyExamples = []example{
	{name: "a crash between two writes", says: []string{expected}, scenario: `
faults: {apiErrors: 0}
properties: [{name: both, eventuallyAlways: "exists('Secret', 'a')"}]
expect: {violates: [both]}`,
		reconcile: twoWrites},
	{name: "a trace has lines, logs and events", fails: true,
		scenario: `properties: [{name: never, always: "!exists('Secret', 'a')"}]`,
		says:     []string{`create Secret/a probing_test.go:\d+`, "Making it size=1", "event Normal Making: one Secret"},
		reconcile: func(s subject) (ctrl.Result, error) {
			ctrl.LoggerFrom(s.ctx).Info("Making it", "size", s.Data["size"])
			s.mgr.GetEventRecorder("example").Eventf(s.ConfigMap, nil, "Normal", "Making", "Create", "%s Secret", "one")
			return ctrl.Result{}, s.Create(s.ctx, s.secret("a"))
		}},
	{name: "a panic", fails: true, says: []string{"no-panic is violated", `nil map .*probing_test.go:\d+`},
		reconcile: func(s subject) (ctrl.Result, error) {
			s.Labels["seen"] = "yes"
			return ctrl.Result{}, nil
		}},
	{name: "a field shows in a request", setup: counter(true), fails: true,
		says: []string{"`update ConfigMap/default/a`, data.first was .* counting.passes"}},
	{name: "a field does not show", setup: counter(false), fails: true, says: []string{`add "counting.passes" to Operator.Ignore`}},
	{name: "a field holds a key", fails: true, says: []string{`add "recalling.last" to Operator.Ignore`},
		setup: func(mgr ctrl.Manager) error { return watching(mgr).Complete(&recalling{}) }},
	{name: "a field is ignored", setup: counter(false), operator: settle.Operator{Ignore: []string{"counting.passes"}},
		says: []string{holds}},
	{name: "a late reconcile sets a global variable", fails: true, says: []string{"not deterministic"},
		scenario: "start: settled\nedits: {anyOf: [{patch: ConfigMap/a, merge: {data: {size: '0'}}}]}",
		reconcile: func(s subject) (ctrl.Result, error) {
			if sawDeletion = sawDeletion || s.Data["size"] == "0"; sawDeletion {
				return ctrl.Result{}, nil
			}
			return s.set("seen", "yes")
		}},
	{name: "a lock is held across calls", says: []string{holds}, reconcile: func(s subject) (ctrl.Result, error) {
		lock.Lock()
		defer lock.Unlock()
		return s.ensure("a", func(map[string][]byte) {})
	}},
	{name: "a wait without end", fails: true, says: []string{`it hangs: it waits .*probing_test.go:\d+`},
		reconcile: func(s subject) (ctrl.Result, error) { return ctrl.Result{}, <-make(chan error) }},
	{name: "a loop without end", operator: settle.Operator{Patience: time.Second}, fails: true,
		says: []string{`it hangs: it has made no call for 1s .*probing_test.go:\d+`},
		reconcile: func(s subject) (ctrl.Result, error) {
			for s.Name == "a" {
			}
			return ctrl.Result{}, nil
		}},
	{name: "calls without end", fails: true, says: []string{"more than 500 calls"}, reconcile: func(s subject) (ctrl.Result, error) {
		for s.Get(s.ctx, client.ObjectKeyFromObject(s.ConfigMap), s.ConfigMap) == nil {
			time.Sleep(time.Second)
		}
		return ctrl.Result{}, nil
	}},
	{name: "the process exits", fails: true, reconcile: func(subject) (ctrl.Result, error) {
		os.Exit(7)
		return ctrl.Result{}, nil
	}},
	{name: "a goroutine outlives its reconcile", fails: true, says: []string{`outlives the reconcile.*probing_test.go:\d+`},
		reconcile: func(s subject) (ctrl.Result, error) {
			time.AfterFunc(time.Second, func() { _ = s.Create(context.Background(), s.secret("a")) })
			return ctrl.Result{}, nil
		}},
	{name: "a real connection", fails: true, says: []string{`it connects to 127.0.0.1:\d+; give it a stub`},
		setup: func(mgr ctrl.Manager) error {
			server := httptest.NewServer(http.NotFoundHandler())
			return watching(mgr).Complete(reconciler(mgr, func(subject) (ctrl.Result, error) {
				_, _ = http.Head(server.URL)
				return ctrl.Result{}, nil
			}))
		}},
}
