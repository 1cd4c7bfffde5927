package backup

import (
	"crypto/sha256"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// These types are the file's format. They repeat the store's so that those are free to change.

type line struct {
	Format   string    `json:"format,omitzero"`
	Version  int       `json:"version,omitzero"`
	Counters *counters `json:"counters,omitzero"`
	Schema   *body     `json:"schema,omitzero"`
	Stream   *stream   `json:"stream,omitzero"`
	Branch   *branch   `json:"branch,omitzero"`
	Event    *event    `json:"event,omitzero"`
	SHA256   string    `json:"sha256,omitzero"`
}

type position struct {
	Revision int64 `json:"revision"`
	EventID  int64 `json:"eventId,string"`
}

type counters struct {
	Tip          position `json:"tip"`
	LastSchemaID int32    `json:"lastSchemaId"`
}

type body struct {
	ID        int32  `json:"id"`
	Canonical string `json:"canonical"`
}

type stream struct {
	Name          string            `json:"name"`
	Description   string            `json:"description,omitzero"`
	Labels        map[string]string `json:"labels,omitempty"`
	DefaultBranch string            `json:"defaultBranch"`
	CreateTime    time.Time         `json:"createTime"`
	UpdateTime    time.Time         `json:"updateTime"`
	DeleteTime    time.Time         `json:"deleteTime,omitzero"`
	Position      position          `json:"position"`
}

type branch struct {
	Stream        string      `json:"stream"`
	Name          string      `json:"name"`
	Mode          compat.Mode `json:"mode"`
	Parent        string      `json:"parent,omitzero"`
	ParentVersion int32       `json:"parentVersion,omitzero"`
	Base          mergeBase   `json:"base,omitzero"`
	FirstVersion  int32       `json:"firstVersion"`
	EpochStart    int32       `json:"epochStart"`
	Head          int32       `json:"head"`
	CreateTime    time.Time   `json:"createTime"`
	DeleteTime    time.Time   `json:"deleteTime,omitzero"`
}

type mergeBase struct {
	ParentVersion int32 `json:"parentVersion"`
	ChildVersion  int32 `json:"childVersion"`
	IsChild       bool  `json:"isChild"`
}

type event struct {
	Position position        `json:"position"`
	Kind     model.EventKind `json:"kind"`
	Stream   string          `json:"stream"`
	Branch   string          `json:"branch,omitzero"`
	Note     note            `json:"note"`
	Time     time.Time       `json:"time"`
	Version  *version        `json:"version,omitzero"`
}

type note struct {
	Author        string   `json:"author"`
	Message       string   `json:"message,omitzero"`
	Reason        string   `json:"reason,omitzero"`
	Acknowledged  []string `json:"acknowledged,omitempty"`
	SourceBranch  string   `json:"sourceBranch,omitzero"`
	SourceVersion int32    `json:"sourceVersion,omitzero"`
}

type version struct {
	Number      int32 `json:"number"`
	Epoch       int32 `json:"epoch"`
	StartsEpoch bool  `json:"startsEpoch,omitzero"`
	SchemaID    int32 `json:"schemaId"`
	KeySchemaID int32 `json:"keySchemaId,omitzero"`
}

func lineOf(item store.Item) (l line) {
	if c := item.Counters; c != nil {
		l.Counters = &counters{position(c.Tip), c.LastSchemaID}
	}
	if s := item.Schema; s != nil {
		l.Schema = &body{s.ID, string(s.Canonical)}
	}
	if s := item.Stream; s != nil {
		l.Stream = &stream{s.Name, s.Description, s.Labels, s.DefaultBranch, s.CreateTime, s.UpdateTime, s.DeleteTime, position(s.Position)}
	}
	if b := item.Branch; b != nil {
		l.Branch = &branch{b.Head.Stream, b.Name, b.Mode, b.Parent, b.ParentVersion, mergeBase(b.Base), b.FirstVersion, b.EpochStart, b.Head.Number, b.CreateTime, b.DeleteTime}
	}
	if e := item.Event; e != nil {
		l.Event = &event{Position: position(e.Position), Kind: e.Kind, Stream: e.Stream, Branch: e.Branch, Note: note(e.Note), Time: e.Time}
		if v := e.Version; v != nil {
			l.Event.Version = &version{v.Number, v.Epoch, v.StartsEpoch, v.SchemaID, v.KeySchemaID}
		}
	}
	return l
}

func (l line) item() (item store.Item) {
	if c := l.Counters; c != nil {
		item.Counters = &store.Counters{Tip: model.Position(c.Tip), LastSchemaID: c.LastSchemaID}
	}
	if s := l.Schema; s != nil {
		canonical := []byte(s.Canonical)
		item.Schema = &store.NumberedBody{ID: s.ID, Body: model.Body{Fingerprint: sha256.Sum256(canonical), Canonical: canonical}}
	}
	if s := l.Stream; s != nil {
		item.Stream = &model.Stream{
			Name: s.Name, Description: s.Description, Labels: s.Labels, DefaultBranch: s.DefaultBranch,
			CreateTime: s.CreateTime, UpdateTime: s.UpdateTime, DeleteTime: s.DeleteTime, Position: model.Position(s.Position),
		}
	}
	if b := l.Branch; b != nil {
		item.Branch = &model.Branch{
			Name: b.Name, Mode: b.Mode, Parent: b.Parent, ParentVersion: b.ParentVersion, Base: model.MergeBase(b.Base),
			FirstVersion: b.FirstVersion, EpochStart: b.EpochStart, Head: &model.Version{Stream: b.Stream, Number: b.Head}, CreateTime: b.CreateTime, DeleteTime: b.DeleteTime,
		}
	}
	if e := l.Event; e != nil {
		item.Event = &model.Event{Position: model.Position(e.Position), Kind: e.Kind, Stream: e.Stream, Branch: e.Branch, Note: model.Note(e.Note), Time: e.Time}
		if v := e.Version; v != nil {
			item.Event.Attach(&model.Version{Number: v.Number, Epoch: v.Epoch, StartsEpoch: v.StartsEpoch, SchemaID: v.SchemaID, KeySchemaID: v.KeySchemaID})
		}
	}
	return item
}
