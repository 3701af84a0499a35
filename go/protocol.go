package settle

import "encoding/json"

// The messages of docs/protocol.md.

const protocolVersion = 2

// A command is a line from the settle program.
type command struct {
	Op string `json:"op"`
	// Documents join the table to which ids refer. The id 0 is null.
	Documents []json.RawMessage `json:"documents"`
	Drop      []int             `json:"drop"`

	Name  string          `json:"name"`
	With  json.RawMessage `json:"with"`
	Kinds []kind          `json:"kinds"`

	Operator int    `json:"operator"`
	Kind     string `json:"kind"`
	Object   int    `json:"object"`

	Run   int    `json:"run"`
	Task  *task  `json:"task"`
	Steps []step `json:"steps"`
	// Quiet says that the place and the log are not wanted.
	Quiet bool `json:"quiet"`
}

type kind struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Group      string   `json:"group"`
	Versions   []string `json:"versions"`
	Plural     string   `json:"plural"`
	Singular   string   `json:"singular"`
	Namespaced bool     `json:"namespaced"`
}

// A task is a reconcile, an event for a watch, or a request for a webhook.
type task struct {
	Type       string `json:"type"`
	Operator   int    `json:"operator"`
	Clock      int64  `json:"clock"`
	Controller int    `json:"controller"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Watch      int    `json:"watch"`
	Path       string `json:"path"`
}

// A step lets a run go on to its next stop. It answers the last call or, as a run's first, holds the task's input.
type step struct {
	Wait int64  `json:"wait"`
	Seed uint64 `json:"seed"`
	Code int    `json:"code"`
	Body int    `json:"body"`
	// introduce is no answer: it has the caller say who it is, and wait on.
	introduce bool
}

type stop struct {
	Clock int64 `json:"clock"`
	Call  int   `json:"call"`
}

type progress struct {
	Stops []stop `json:"stops"`
	// Calls join the table to which stops refer.
	Calls   []json.RawMessage `json:"calls,omitempty"`
	File    string            `json:"file,omitempty"`
	Line    int               `json:"line,omitempty"`
	Log     []string          `json:"log,omitempty"`
	Changed []string          `json:"changed,omitempty"`
	Failure string            `json:"failure,omitempty"`
	Blocked bool              `json:"blocked,omitempty"`
	Again   bool              `json:"again,omitempty"`
	Doubt   string            `json:"doubt,omitempty"`
}

// A question is a call that needs an answer.
type question struct {
	Type    string  `json:"type"`
	Request request `json:"request,omitzero"`
	Count   int     `json:"count,omitempty"`
	// IgnoresBody says that the caller will not look at the body of a success.
	IgnoresBody bool `json:"ignoresBody,omitempty"`
}

// An ending is the last call of a run.
type ending struct {
	Type         string      `json:"type"`
	Error        string      `json:"error,omitempty"`
	Reason       string      `json:"reason,omitempty"`
	Terminal     bool        `json:"terminal,omitempty"`
	RequeueAfter *int64      `json:"requeueAfter,omitempty"`
	Panic        string      `json:"panic,omitempty"`
	Queued       [][2]string `json:"queued,omitempty"`
	Review       *review     `json:"review,omitempty"`
}

// A review is a webhook's answer. Its patch has been applied, since the order of a patch's operations varies.
type review struct {
	Allowed bool            `json:"allowed"`
	Status  json.RawMessage `json:"status,omitempty"`
	Object  json.RawMessage `json:"object,omitempty"`
}

type request struct {
	Verb          string   `json:"verb"`
	Store         string   `json:"store,omitempty"`
	Kind          string   `json:"kind"`
	Version       string   `json:"version,omitempty"`
	Namespace     string   `json:"namespace,omitempty"`
	Name          string   `json:"name,omitempty"`
	Subresource   string   `json:"subresource,omitempty"`
	LabelSelector string   `json:"labelSelector,omitempty"`
	FieldSelector string   `json:"fieldSelector,omitempty"`
	FieldManager  string   `json:"fieldManager,omitempty"`
	PatchType     string   `json:"patchType,omitempty"`
	Force         bool     `json:"force,omitempty"`
	DryRun        bool     `json:"dryRun,omitempty"`
	Strict        bool     `json:"strict,omitempty"`
	Body          jsonText `json:"body,omitempty"`
}

// A jsonText is a json.RawMessage that can be part of a map's key.
type jsonText string

func (text jsonText) MarshalJSON() ([]byte, error) { return []byte(text), nil }

type description struct {
	Operator    int                     `json:"operator"`
	Controllers []controllerDescription `json:"controllers"`
	Webhooks    []string                `json:"webhooks"`
	Config      string                  `json:"config"`
	// Filtered holds the kinds of which the cache keeps less than the server has.
	Filtered []string `json:"filtered"`
	Ignore   []string `json:"ignore"`
}

type controllerDescription struct {
	Name        string   `json:"name"`
	Workers     int      `json:"workers"`
	NeedsLeader bool     `json:"needsLeader"`
	Watches     []string `json:"watches"`
}
