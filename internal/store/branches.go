package store

import (
	"errors"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
)

var branches = &table[model.Branch, savedBranch, model.Map[model.Branch]]{
	name:  "branch",
	level: model.FirstLevel,
	in:    func(s *model.Stream) *model.Map[model.Branch] { return &s.Branches },
	place: func(b *model.Branch) (string, string) { return b.Head.Stream, b.Name },
	times: func(b *model.Branch) []*time.Time { return []*time.Time{&b.CreateTime, &b.DeleteTime} },

	upsert: upsertBranch,
	selectAll: `
		SELECT ` + eventColumns + `, r.mode, r.parent, r.parent_version, r.base_parent_version, r.base_child_version, r.base_is_child,
			r.first_version, r.epoch_start, r.create_time, r.delete_time, r.waivers, r.retracted, r.required_approvals, r.place
		FROM branches r
		JOIN versions v ON v.stream = r.stream AND v.branch = r.name AND v.number = r.head` + joinVersionDetails,
	order: `r.stream, r.name`,
	scan:  scanBranch,

	save:    saveBranch,
	restore: restoreBranch,
}

// PutBranch adds a branch to the stream, or replaces the one of that name.
func (m *Mutation) PutBranch(b model.Branch) *model.Branch {
	if b.Protected() {
		m.Stream.Require(model.ReviewLevel)
	}
	if !b.GivenPlace.IsZero() {
		m.Stream.Require(model.PlaceLevel)
	}
	return branches.put(m, &b)
}

// Branches returns the names of the branches that the mutation writes.
func (m *Mutation) Branches() (names []string) {
	for _, value := range m.written {
		if value.resource == branches && !slices.Contains(names, value.key) {
			names = append(names, value.key)
		}
	}
	return names
}

var intoBranches = &insert{
	rank: branchesRank,
	into: `branches (stream, name, mode, parent, parent_version, base_parent_version, base_child_version, base_is_child,
		first_version, epoch_start, head, create_time, delete_time, revision, waivers, retracted, required_approvals, place, topic)`,
	onConflict: `ON CONFLICT (stream, name) DO UPDATE SET
		mode = excluded.mode, parent = excluded.parent, parent_version = excluded.parent_version,
		base_parent_version = excluded.base_parent_version, base_child_version = excluded.base_child_version,
		base_is_child = excluded.base_is_child, first_version = excluded.first_version, epoch_start = excluded.epoch_start,
		head = excluded.head, create_time = excluded.create_time, delete_time = excluded.delete_time, revision = excluded.revision,
		waivers = excluded.waivers, retracted = excluded.retracted, required_approvals = excluded.required_approvals,
		place = excluded.place, topic = excluded.topic`,
}

func upsertBranch(b *model.Branch, revision int64) newRow {
	return intoBranches.row(b.Head.Stream+" "+b.Name,
		b.Head.Stream, b.Name, string(b.Mode), b.Parent, b.ParentVersion, b.Base.ParentVersion, b.Base.ChildVersion, b.Base.IsChild,
		b.FirstVersion, b.EpochStart, b.Head.Number, b.CreateTime.UnixMicro(), optionalMicros(b.DeleteTime), revision,
		listColumn(b.Waivers), listColumn(b.Retracted), b.RequiredApprovals, placeColumn(b.GivenPlace), b.GivenPlace.Topic)
}

func scanBranch(r row) (*model.Branch, error) {
	var (
		b                         model.Branch
		created                   int64
		deleted                   *int64
		waivers, retracted, place string
	)
	head, err := scanEventAnd(r, (*string)(&b.Mode), &b.Parent, &b.ParentVersion, &b.Base.ParentVersion, &b.Base.ChildVersion, &b.Base.IsChild,
		&b.FirstVersion, &b.EpochStart, &created, &deleted, &waivers, &retracted, &b.RequiredApprovals, &place)
	if err := errors.Join(err, parseList(waivers, &b.Waivers), parseList(retracted, &b.Retracted), parsePlace(place, &b.GivenPlace)); err != nil {
		return nil, err
	}
	b.Name, b.Head = head.Branch, head.Version
	b.CreateTime, b.DeleteTime = timeOf(&created), timeOf(deleted)
	return &b, nil
}

type savedBranch struct {
	Stream        string          `json:"stream"`
	Name          string          `json:"name"`
	Mode          compat.Mode     `json:"mode"`
	Parent        string          `json:"parent,omitzero"`
	ParentVersion int32           `json:"parentVersion,omitzero"`
	Base          model.MergeBase `json:"base,omitzero"`
	FirstVersion  int32           `json:"firstVersion"`
	EpochStart    int32           `json:"epochStart"`
	Head          int32           `json:"head"`
	CreateTime    time.Time       `json:"createTime"`
	DeleteTime    time.Time       `json:"deleteTime,omitzero"`
	Waivers       []compat.Waiver `json:"waivers,omitempty"`
	Retracted     []model.Span    `json:"retracted,omitempty"`
	Place         compat.Place    `json:"place,omitzero"`
	// RequiredApprovals is left out unless the branch is protected.
	RequiredApprovals int32 `json:"requiredApprovals,omitzero"`
}

func saveBranch(b *model.Branch) savedBranch {
	saved := savedBranch{
		Stream: b.Head.Stream, Name: b.Name, Mode: b.Mode, Parent: b.Parent, ParentVersion: b.ParentVersion, Base: b.Base,
		FirstVersion: b.FirstVersion, EpochStart: b.EpochStart, Head: b.Head.Number, CreateTime: b.CreateTime, DeleteTime: b.DeleteTime,
		Waivers: b.Waivers, Retracted: b.Retracted, Place: b.GivenPlace,
	}
	if b.Protected() {
		saved.RequiredApprovals = b.RequiredApprovals
	}
	return saved
}

// restoreBranch gives the head only its stream and number, which is all that the branch's row has.
func restoreBranch(b savedBranch) *model.Branch {
	return &model.Branch{
		Name: b.Name, Mode: b.Mode, Parent: b.Parent, ParentVersion: b.ParentVersion, Base: b.Base,
		FirstVersion: b.FirstVersion, EpochStart: b.EpochStart, Head: &model.Version{Stream: b.Stream, Number: b.Head},
		CreateTime: b.CreateTime, DeleteTime: b.DeleteTime, Waivers: b.Waivers, Retracted: b.Retracted,
		RequiredApprovals: max(b.RequiredApprovals, 1), GivenPlace: b.Place,
	}
}
